# @package _global_
defaults:
  - override /task: fr_nfr

scenario:
  folds: dalpiaz
  repeats: 2  # with folds=balanced: ten folds of three projects, like Dalpiaz's

dataset:
  name: promise_nfr
  credit: Cleland-Huang, Mazrouee, Huang and Port (2007), doi:10.5281/zenodo.268542; CSV by Hey et al.
  files:
    - path: promise_nfr/promise_nfr.csv
      url: https://raw.githubusercontent.com/tobhey/NoRBERT/00c2f566c5dbd8a1773629b3145956887952b223/Code/Task1_to_3_original_Promise_NFR_dataset/promise_nfr.csv
      sha256: f4f05017701c9a76c359c533475d45b50d15476fbe8ba356c953ad6e431b78b7
  delimiter: ";"
  text_column: RequirementText
  project_column: ProjectID
  label_columns: {class: class}
  label_map:
    {F: functional, A: availability, FT: fault tolerance, L: legal, LF: look and feel, MN: maintainability,
     O: operational, PE: performance, PO: portability, SC: scalability, SE: security, US: usability}

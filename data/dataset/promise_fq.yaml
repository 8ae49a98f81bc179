# @package _global_
defaults:
  - override /task: functional_quality

scenario:
  folds: dalpiaz
  repeats: 2  # with folds=balanced: ten folds of three projects, like Dalpiaz's

dataset:
  name: promise_fq
  credit: Dalpiaz, Dell'Anna, Aydemir and Çevikol (2019), doi:10.5281/zenodo.3309669
  files:
    - path: promise_fq/promise-reclass.csv
      url: https://raw.githubusercontent.com/explainable-re/RE-2019-Materials/23ff85b1aa49b03aa36e3d25fec0ce199b9403cb/Manually%20tagged%20datasets/promise-reclass.csv
      sha256: f1af051c77c72d6dc5665505a479b100c1e94dd97c725e44bf7c460fe253cef4
  text_column: RequirementText
  project_column: ProjectID
  label_columns: {class: Class, functional: IsFunctional, quality: IsQuality}
  label_map:
    {F: functional, A: availability, FT: fault tolerance, L: legal, LF: look and feel, MN: maintainability,
     O: operational, PE: performance, PO: portability, SC: scalability, SE: security, US: usability}
  repairs:
    - ["^'|'$", ""]  # texts are wrapped in single quotes

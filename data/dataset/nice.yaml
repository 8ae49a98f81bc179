# @package _global_
defaults:
  - override /task: nfr_multilabel

scenario:
  folds: dalpiaz
  repeats: 2  # with folds=balanced: ten folds of three projects, like Dalpiaz's

dataset:
  name: nice
  credit: Rejithkumar and Anish, doi:10.5281/zenodo.14590935
  files:
    - path: nice/PROMISE-relabeled-NICE.csv
      url: https://raw.githubusercontent.com/egbertbritannia-cpu/rbl-requirements-classification/32d0cf33b0045676f5e6d27f0e8672fdd23067d8/data/raw/PROMISE-relabeled-NICE.csv
      sha256: fe1d36396b71336231f9d1aa6f6b40ed95509e4555b586eea38d5de7daa6a1bd
  text_column: RequirementText
  project_column: ProjectID
  label_columns:
    functional: IsFunctional
    quality: IsQuality
    availability: Availability (A)
    fault tolerance: Fault Tolerance (FT)
    legal: Legal (L)
    look and feel: Look & Feel (LF)
    maintainability: Maintainability (MN)
    operational: Operability (O)
    performance: Performance (PE)
    portability: Portability (PO)
    scalability: Scalability (SC)
    security: Security (SE)
    usability: Usability (US)
  repairs:
    - ["^'|'$", ""]  # texts are wrapped in single quotes
    - ['â€[œ\x9d]', '"']  # UTF-8 that was once read as Windows-1252
    - ['â€“', "-"]

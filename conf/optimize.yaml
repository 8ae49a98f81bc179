defaults:
  - common
  - fitting
  - _self_
  - backend: auto
  - proposer: null
  # model and task come first, so that method and dataset can choose their defaults.
  - model: null
  - task: null
  - scenario: holdout
  - dataset: starter
  - method: bt_ape
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

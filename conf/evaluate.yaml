defaults:
  - common
  - _self_
  - task: null  # the classifier's own is used
  - dataset: starter
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

classifier: ???  # the classifier folder of a run with scenario=final or holdout

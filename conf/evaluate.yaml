defaults:
  - common
  - _self_
  - backend: auto
  - model: null
  - task: null  # a classifier's own is used
  - dataset: starter
  - method: null  # in place of a classifier: one that needs no training, such as zero_shot
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

classifier: null  # the classifier folder of a run with scenario=final or holdout
rows: all  # test: only those that the classifier's own run tested it on

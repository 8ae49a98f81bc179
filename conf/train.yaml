defaults:
  - common
  - _self_
  # model and task come first, so that method and dataset can choose their defaults.
  - model: null
  - task: null
  - scenario: cross
  - dataset: starter
  - method: norbert
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
n_train: null  # outside rows to learn from; null: all
n_internal: null  # rows of the tested projects to learn from; null: the whole inner training part
oversample: false
keep_duplicates_together: true  # false gives the published protocol

scenario:
  n_folds: 10  # of mixed
  folds: balanced  # project folds: dalpiaz, balanced or project
  outer_folds: null  # how many balanced folds; null: 10, or one per project if there are fewer
  repeats: 1  # how often balanced folds test each project: 1 or 2
  inner_folds: 10  # within each project fold

model:
  name: null  # on the Hugging Face hub, or a folder
  revision: null  # null: the version on disk, else the newest

# What train.py and optimize.py share.
seed: 0
n_train: null  # outside rows to learn from; null: all
n_internal: null  # rows of the tested projects to learn from; null: the whole inner training part
select: random  # active: a method chooses those rows
select_batch: 1  # how many it chooses before it sees their labels
oversample: false
keep_duplicates_together: true  # false gives the published protocol
sweep: null  # the name of a file in sweeps/, or a path

scenario:
  n_folds: 10  # of mixed
  split: [30, 30, 40]  # of holdout: percent of the rows in the pool, validation and test
  folds: balanced  # project folds: dalpiaz, balanced or project
  outer_folds: null  # how many balanced folds; null: 10, or one per project if there are fewer
  repeats: 1  # how often balanced folds test each project: 1 or 2
  inner_folds: 10  # within each project fold

chooser:  # the probe that chooses for a method that cannot; null: the probe's default
  model: null  # a hub name or a folder
  embedder: null
  definitions: null

proposer:
  name: null  # null: the model itself, unless it is too small for that
  revision: null
  base_url: null  # a server of its own; null: the model's back end
  key_variable: null  # of that server's key
  input_price: null
  output_price: null

# @package _global_
# After PRCBERT (Luo et al. 2022). All weights learn whether a statement about the requirement holds.
defaults:
  - override /model: bert_base

method:
  name: prompt_tuning
  module: prompt_tuning
  statement: "This is a $name requirement:"
  max_length: 128
  pooling: mean
  dropout: 0.1
  epochs: 3
  batch_size: 16  # pairs, rounded to whole requirements
  learning_rate: 3e-5
  weight_decay: 0.01
  schedule: one_cycle

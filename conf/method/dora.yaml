# @package _global_
# A DoRA adapter (Liu et al. 2024) on all attention and feed-forward projections.
defaults:
  - override /model: bert_base

method:
  name: dora
  module: dora
  rank: 8
  alpha: 16
  max_length: 128
  pooling: pooled
  dropout: 0.1
  epochs: 10
  batch_size: 16
  learning_rate: 3e-4
  weight_decay: 0.01
  schedule: one_cycle

# @package _global_
# A linear head on a frozen encoder.
defaults:
  - override /model: bert_base

method:
  name: head
  module: head
  max_length: 128
  pooling: mean
  dropout: 0.1
  epochs: 30
  batch_size: 16
  learning_rate: 1e-3
  weight_decay: 0.01
  schedule: constant

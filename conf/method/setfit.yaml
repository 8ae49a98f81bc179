# @package _global_
# Tunstall et al. (2022). Contrastive tuning of a sentence encoder, then logistic regression.
defaults:
  - override /model: mpnet

method:
  name: setfit
  module: setfit
  max_length: 128
  pairs: 640  # at most; half of one class, half of two
  epochs: 1
  batch_size: 16  # pairs
  learning_rate: 2e-5
  weight_decay: 0.01
  schedule: one_cycle
  c: 1  # inverse strength of the head's L2 penalty
  internal_weight: 5  # under intra_cross, an internal row counts as this many outside ones

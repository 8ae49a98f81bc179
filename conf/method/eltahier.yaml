# @package _global_
# Eltahier, Dawood and Saeed (2025). Normalises the text and keeps the best epoch.
defaults:
  - override /model: bert_base

method:
  name: eltahier
  module: finetune
  max_length: 256
  normalise_text: true
  pooling: pooled
  dropout: 0.1
  epochs: 8
  batch_size: 8
  learning_rate: 1e-5
  weight_decay: 0.01
  schedule: constant
  validation_share: 0.1

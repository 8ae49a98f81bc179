# @package _global_
# Hey, Keim, Koziolek and Tichy (2020). All weights train.
defaults:
  - override /model: bert_base

method:
  name: norbert
  module: finetune
  max_length: ${if_model:${model.name},bert-large-uncased,50,128}
  pooling: pooled
  dropout: 0.1
  epochs: 10
  batch_size: 16
  learning_rate: 2e-5
  weight_decay: 0.01
  schedule: one_cycle

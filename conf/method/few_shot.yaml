# @package _global_
# Class definitions and labelled examples.
defaults:
  - shared/prompting
  - override /model: flan_t5_base

method:
  name: few_shot
  shots: 4
  examples: random  # or nearest

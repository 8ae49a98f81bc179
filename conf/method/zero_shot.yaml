# @package _global_
# Class definitions, and no examples.
defaults:
  - shared/prompting
  - override /model: flan_t5_base

method:
  name: zero_shot

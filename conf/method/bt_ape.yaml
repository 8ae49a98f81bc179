# @package _global_
# Zadenoori et al. (2026). Revises the definitions, and backtracks after several misses.
defaults:
  - shared/search
  - override /model: flan_t5_base

method:
  name: bt_ape
  module: bt_ape
  instructions: bt_ape  # or a file
  patience: 3
  backtrack: ranked  # or pointer
  feedback_classes: 4  # with more classes, the most confused

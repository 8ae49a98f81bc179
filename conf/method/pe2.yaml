# @package _global_
# Ye et al. (2024). Revises the best definitions, given their history and a few errors.
defaults:
  - shared/search
  - override /model: flan_t5_base

method:
  name: pe2
  module: pe2
  instructions: pe2  # or a file
  history: 3
  errors: 4

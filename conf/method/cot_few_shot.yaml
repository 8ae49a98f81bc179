# @package _global_
# Chain of thought with labelled examples.
defaults:
  - shared/prompting
  - override /model: flan_t5_base

method:
  name: cot_few_shot
  steps: true
  answer: generate
  shots: 4
  examples: random  # or nearest

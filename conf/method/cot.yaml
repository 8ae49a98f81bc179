# @package _global_
# Chain of thought: numbered steps, and room to reason.
defaults:
  - shared/prompting
  - override /model: flan_t5_base

method:
  name: cot
  steps: true
  answer: generate

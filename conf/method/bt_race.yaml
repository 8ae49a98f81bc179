# @package _global_
# BT-APE's loop on fewer tokens: proposals race each other, and the threshold is fitted.
defaults:
  - shared/search
  - override /model: flan_t5_base

method:
  name: bt_race
  module: bt_race
  instructions: bt_race  # or a file
  iterations: 25
  patience: 5
  backtrack: ranked  # or pointer
  feedback_classes: 4  # with more classes, the most confused
  internal_shots: 0  # internal rows move the threshold instead
  caution: 0.25  # a proposal is dropped once it trails the best by this many standard errors
  cues: 4  # typical words of a class that the proposer is shown

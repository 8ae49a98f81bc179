# @package _global_
defaults:
  - prompting

method:
  shots: 0
  internal_shots: 8  # under intra_cross, up to this many internal rows become examples
  iterations: 20
  objective: macro_f1  # weighted_f1, macro_f2, weighted_f2, accuracy or mcc
  proposal: auto  # one_class at a time for a small proposer, else all_classes
  max_words: null  # of a definition; null: 25 for a small classifier, else up to 120; at least the initial length
  temperature: 0.8  # of the proposer

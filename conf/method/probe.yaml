# @package _global_
# A Gaussian process on the states of a frozen model that is asked the task's question.
defaults:
  - override /model: flan_t5_large

method:
  name: probe
  module: probe
  question: null  # null: the task's own
  definitions: null  # simple, informed or a file, to build the question from
  max_length: 160  # tokens of a requirement
  embedder: sentence-transformers/all-MiniLM-L6-v2  # reads the text without a question; or null
  embedder_weight: null  # beside 1 for the model; null: 0.1 for two classes, 0.4 for more
  answer_weight: 0.3  # of the model's own yes or no, beside 1 for a label
  sharpness: null  # of the probabilities; null: fitted on held-out training rows
  # Variances, for labels of +1 and -1.
  shared_weight: 2  # of the rule that all projects share
  project_weight: 0.6  # of a project's own rule
  word_weight: 1  # of its wording
  external_noise: 1
  internal_noise: 0.15

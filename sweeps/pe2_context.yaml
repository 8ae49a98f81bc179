# How many earlier prompts and errors should PE2's proposer see?
defaults: {method: pe2, scenario: holdout}
parameters:
  method.history: [1, 3, 5]
  method.errors: [2, 4, 8]
repeats: 3

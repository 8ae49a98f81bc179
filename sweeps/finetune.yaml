# A fine-tuning recipe for this data, for train.py.
defaults: {method: norbert, scenario: holdout}
parameters:
  method.learning_rate: {low: 1.0e-5, high: 1.0e-4, log: true}
  method.epochs: {low: 3, high: 10}
  method.batch_size: [8, 16, 32]
trials: 15
repeats: 3

# Which patience and horizon suit BT-APE on this data?
defaults: {method: bt_ape, scenario: holdout}
parameters:
  method.patience: [1, 3, 5]
  method.iterations: [10, 20]
repeats: 3

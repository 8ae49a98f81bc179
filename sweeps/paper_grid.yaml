# The grid of Zadenoori et al. (2026). It chooses nothing, so every cell is scored on test.
defaults: {method: bt_ape, scenario: holdout}
parameters:
  method.patience: [1, 3, 5]
  method.iterations: [20, 30]
repeats: 5
select: false

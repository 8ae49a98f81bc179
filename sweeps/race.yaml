# How early should bt_race drop a proposal, and do cues help this proposer?
defaults: {method: bt_race, scenario: holdout}
parameters:
  method.caution: [0.0, 0.25, 1.0]
  method.cues: [0, 4]
repeats: 3

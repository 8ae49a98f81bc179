# Supp's questions at a size for a CPU, for train.py. flan-t5-large stands in for GPT-4.1.
defaults: {experiment: supp_cpu, dataset: promise_nfr, keep_duplicates_together: false}
grids:
  - parameters: {scenario: [mixed, holdout], method: &cheap [tfidf, probe], n_train: [16, 32, 64, 128, 256, null]}
    repeats: 4
  - defaults: {scenario: intra_cross}
    parameters: {method: *cheap, n_internal: [0, 20, 40, 80]}
    repeats: 2
  - defaults: {method: zero_shot, model: flan_t5_large}
    parameters: {scenario: [mixed, cross, holdout]}
    repeats: 4
  # One fit for each size, where the paper's scenarios take ten or a hundred.
  - defaults: {method: norbert, scenario: holdout}
    parameters: {n_train: [32, 64, 128, 256]}

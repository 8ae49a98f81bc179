# Supp's questions at a size for two CPU cores, for train.py. flan-t5-large stands in for GPT-4.1.
defaults: {experiment: supp_cpu, keep_duplicates_together: false}
grids:
  - defaults: {scenario: mixed}
    parameters: {dataset: &datasets [promise_nfr, secreq], method: &cheap [tfidf, probe],
                 n_train: [16, 32, 64, 128, 256, null]}
    repeats: 4
  - defaults: {scenario: intra_cross}
    parameters: {dataset: *datasets, method: *cheap, n_internal: [0, 20, 40, 80]}
    repeats: 2
  - defaults: {method: zero_shot, model: flan_t5_large}
    parameters: {dataset: *datasets, scenario: [mixed, cross]}
    repeats: 4
  - defaults: {method: norbert, scenario: mixed, dataset: promise_nfr}
    parameters: {n_train: [32, 64, 128]}

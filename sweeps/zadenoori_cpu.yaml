# The questions of Zadenoori et al. at a size for two CPU cores, for optimize.py.
defaults: {experiment: zadenoori_cpu, scenario: holdout, keep_duplicates_together: false}
grids:
  - defaults: {proposer: smollm2_360m, method.iterations: 8}
    parameters: {dataset: &datasets [promise_nfr, secreq], method: [bt_ape, pe2]}
  - parameters: {dataset: *datasets, method: [zero_shot, few_shot, cot, cot_few_shot]}
  - defaults: {method: bt_ape, method.definitions: informed, proposer: smollm2_360m, method.iterations: 8}
    parameters: {dataset: [secreq]}
  - {defaults: {method: tfidf}, parameters: {dataset: *datasets}}

# The questions of Zadenoori et al. at a size for a CPU, for optimize.py.
defaults: {experiment: zadenoori_cpu, dataset: promise_nfr, scenario: holdout, keep_duplicates_together: false}
grids:
  - defaults: {proposer: smollm2_360m, method.iterations: 8}
    parameters: {method: [bt_ape, pe2]}
  - parameters: {method: [zero_shot, few_shot, cot, cot_few_shot]}
  # Both initial definitions, with fewer rows to score.
  - defaults: {method: bt_ape, proposer: smollm2_135m, n_train: 60, method.iterations: 10}
    parameters: {method.definitions: [simple, informed]}
  - parameters: {method: [tfidf]}

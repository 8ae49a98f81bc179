# The experiments of Zadenoori et al. (2026), for optimize.py. Needs a GPU.
defaults: {experiment: zadenoori, scenario: holdout, keep_duplicates_together: false}
grids:
  # The paper's main tables are of one split. Five serve its comparison of costs too.
  - parameters:
      dataset: &datasets [promise_nfr, promise_fq, secreq]
      model: &models [qwen2_7b, falcon3_7b, granite3_8b, ministral_8b, llama3_8b]
      method: [zero_shot, few_shot, cot, cot_few_shot, pe2, bt_ape]
    repeats: 5
  - defaults: {method: bt_ape, method.definitions: informed}
    parameters: {dataset: *datasets, model: *models}
    repeats: 5
  # Patience and horizon.
  - defaults: {method: bt_ape, dataset: promise_nfr, model: llama3_8b}
    parameters: {method.patience: [1, 3, 5], method.iterations: [20, 30]}
    repeats: 5
  # PE2's context, in three cells.
  - defaults: {method: pe2, dataset: promise_nfr, model: llama3_8b}
    parameters: &context {method.history: [1, 3, 5], method.errors: [2, 4, 8]}
    repeats: 5
  - {defaults: {method: pe2, dataset: promise_fq, model: qwen2_7b}, parameters: *context, repeats: 5}
  - {defaults: {method: pe2, dataset: secreq, model: falcon3_7b}, parameters: *context, repeats: 5}
  # Not in the paper: the floor.
  - {defaults: {method: tfidf}, parameters: {dataset: *datasets}, repeats: 5}

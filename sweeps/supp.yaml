# The experiments of Supp (2026), for train.py. Needs a GPU, and OPENAI_API_KEY for GPT-4.1.
defaults: {experiment: supp, keep_duplicates_together: false}
grids:
  # Fine-tuning. NoRBERT runs with both sizes of BERT, Eltahier with the smaller.
  - defaults: {method: norbert, scenario: mixed}
    parameters: {dataset: &promise [promise_nfr, promise_fq], model: &berts [bert_base, bert_large],
                 oversample: &both [false, true], n_train: [64, 128, 256, 512, null]}
    repeats: 4
  - defaults: {method: eltahier, scenario: mixed}
    parameters: {dataset: *promise, oversample: *both, n_train: [64, 128, 256, 512, null]}
    repeats: 4
  - defaults: {method: norbert, scenario: mixed, dataset: secreq}
    parameters: {model: *berts, oversample: *both, n_train: [64, 128, 256, null]}
    repeats: 4
  - defaults: {method: eltahier, scenario: mixed, dataset: secreq}
    parameters: {oversample: *both, n_train: [64, 128, 256, null]}
    repeats: 4
  # Without internal rows, intra_cross is cross, and shares its fits with the other sizes.
  - defaults: {method: norbert, scenario: intra_cross, scenario.folds: dalpiaz}
    parameters: {dataset: *promise, model: *berts, oversample: *both, n_internal: [0, 20, 40, 60, 80]}
    repeats: 4
  - defaults: {method: eltahier, scenario: intra_cross, scenario.folds: dalpiaz}
    parameters: {dataset: *promise, oversample: *both, n_internal: [0, 20, 40, 60, 80]}
    repeats: 4
  - defaults: {method: norbert, scenario: intra_cross, scenario.folds: balanced}
    parameters: {dataset: *promise, model: *berts, oversample: *both, n_internal: &sizes [0, 20, 40, 60, 80, 100]}
    repeats: 4
  - defaults: {method: eltahier, scenario: intra_cross, scenario.folds: balanced}
    parameters: {dataset: *promise, oversample: *both, n_internal: *sizes}
    repeats: 4
  - defaults: {method: norbert, scenario: intra_cross, dataset: secreq}
    parameters: {model: *berts, oversample: *both, n_internal: *sizes}
    repeats: 4
  - defaults: {method: eltahier, scenario: intra_cross, dataset: secreq}
    parameters: {oversample: *both, n_internal: *sizes}
    repeats: 4

  # Not in the paper: the floor.
  - defaults: {method: tfidf}
    parameters: {dataset: [promise_nfr, promise_fq, secreq], scenario: [mixed, cross, intra, intra_cross]}
    repeats: 4

  # Prompting.
  - defaults: {method: zero_shot, model: gpt_4_1, scenario: mixed, method.style: bare}
    parameters: {dataset: *promise}
    repeats: 4
  - defaults: {method: few_shot, model: gpt_4_1, scenario: mixed, method.style: bare}
    parameters: {dataset: *promise, method.shots: &shots [1, 2, 4, 8]}
    repeats: 4
  - defaults: {method: zero_shot, model: gpt_4_1, scenario: mixed, dataset: promise_nfr}
    parameters: {method.style: [stepwise]}
    repeats: 4
  - defaults: {method: few_shot, model: gpt_4_1, scenario: mixed, dataset: promise_nfr, method.style: stepwise}
    parameters: {method.shots: *shots}
    repeats: 4
  - defaults: {method: few_shot, model: gpt_4_1, scenario: cross, method.style: bare}
    parameters: {dataset: *promise, scenario.folds: &folds [dalpiaz, balanced], method.shots: *shots}
    repeats: 4
  - defaults: {method: zero_shot, model: gpt_4_1, dataset: secreq, method.style: question}
    parameters: {scenario: [mixed]}
    repeats: 4
  - defaults: {method: few_shot, model: gpt_4_1, dataset: secreq, method.style: question}
    parameters: {scenario: [mixed, cross], method.shots: *shots}
    repeats: 4
  # One, two or four examples for each project of a fold, which on PROMISE has three.
  - defaults: {method: few_shot, model: gpt_4_1, scenario: intra, method.style: bare}
    parameters: {dataset: *promise, scenario.folds: *folds, method.shots: [3, 6, 12]}
  - defaults: {method: few_shot, model: gpt_4_1, scenario: intra, dataset: secreq, method.style: question}
    parameters: {method.shots: [1, 2, 4]}

# What the three scripts share.
output_dir: null  # null: outputs/NAME-HASH. Under -m, the parent of such folders
experiment: reqclass  # MLflow's name for it
dry_run: false  # check the request and say what it would take
device: auto  # cpu, cuda or mps
precision: auto  # fp32 or bf16
cache_answers: true  # keep a language model's answers for later runs
budget: null  # the most that a run or a sweep may ask of language models
budget_unit: tokens  # calls or money

model:
  name: null  # on the Hugging Face hub, a folder, or as the server knows it
  revision: null  # null: the version on disk, else the newest
  input_price: null  # per million tokens
  output_price: null

backend:
  window: null  # tokens; null: the model's own, with vllm at most 8192, with openai 4096
  # Of vllm.
  tensor_parallel: 1  # GPUs
  gpu_memory: 0.85  # the share that it may take
  # Of openai.
  base_url: null
  key_variable: OPENAI_API_KEY  # the environment variable that holds the key
  concurrency: 8
  retries: 5
  timeout: 300  # seconds for a request
  logprobs: true  # false: the server gives none, so answers are generated
  sampling: true  # false: it refuses a temperature and a seed
  max_tokens_key: max_tokens  # or max_completion_tokens
  reasoning_effort: null  # none stops a model thinking on Ollama
  enable_thinking: null  # false does so on vllm serve and llama.cpp

hydra:
  # Run folders are named by their configuration, so Hydra makes none of its own.
  run: {dir: .}
  sweep: {subdir: .}
  output_subdir: null
  job: {chdir: false}
  callbacks:
    run_grid: {_target_: reqclass.app.scripts.RunGrid}

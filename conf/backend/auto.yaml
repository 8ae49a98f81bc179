# openai if there is a base_url; else vllm if it is installed and a GPU is present; else transformers.
name: auto

name: meta-llama/Meta-Llama-3-8B-Instruct

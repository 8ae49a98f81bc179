name: Qwen/Qwen2-7B-Instruct

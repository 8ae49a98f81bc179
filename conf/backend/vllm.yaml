# In this process, on a GPU. Needs the vllm extra.
name: vllm

# In this process: chat models and flan-t5.
name: transformers

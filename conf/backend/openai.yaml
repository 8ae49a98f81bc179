# Any OpenAI-compatible server, at backend.base_url.
name: openai

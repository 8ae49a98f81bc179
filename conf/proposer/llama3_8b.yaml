defaults:
  - /model/llama3_8b@_here_

defaults:
  - /model/qwen2_7b@_here_

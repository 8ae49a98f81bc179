defaults:
  - /model/gpt_4_1@_here_

defaults:
  - /model/flan_t5_base@_here_

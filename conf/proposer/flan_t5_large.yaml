defaults:
  - /model/flan_t5_large@_here_

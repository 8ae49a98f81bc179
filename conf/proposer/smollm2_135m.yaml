defaults:
  - /model/smollm2_135m@_here_

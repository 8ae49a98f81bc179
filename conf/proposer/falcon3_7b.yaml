defaults:
  - /model/falcon3_7b@_here_

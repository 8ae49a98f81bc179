defaults:
  - /model/granite3_8b@_here_

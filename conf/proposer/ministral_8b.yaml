defaults:
  - /model/ministral_8b@_here_

# @package _global_
defaults:
  - override /task: fr_nfr

scenario:
  folds: balanced

dataset:
  name: promise_plus
  credit: Federal University of Maranhão, doi:10.5281/zenodo.12805484
  files:
    - path: promise_plus/Promise+.arff
      url: https://raw.githubusercontent.com/carvalhosilva42/Promise-/d25743ddcfbe77a2ec80fd5613c6d9de5aa265d9/Promise%2B.arff
      sha256: 9772c11732b93a3b03d96f07bfacaaa552992ea492cb020c98284c930dbf510a
  # Not valid ARFF: many rows lack the comma before the label.
  line_pattern: ^(?P<project>\d+),'(?P<text>.*)',?(?P<label>[A-Z]+)\s*$
  text_column: text
  project_column: project
  label_columns: {class: label}
  label_map:
    {F: functional, A: availability, FT: fault tolerance, L: legal, LF: look and feel, MN: maintainability,
     O: operational, PE: performance, PO: portability, SC: scalability, SE: security, US: usability}
  repairs:  # Windows-1252 punctuation, left as escapes
    - ['\\9[12]', "'"]
    - ['\\9[34]', '"']
    - ['\\9[56]', "-"]

# @package _global_
defaults:
  - override /task: security

scenario:
  folds: balanced

dataset:
  name: dosspre
  credit: Kadebu, doi:10.17632/23xtbvk6yp
  files:
    - path: dosspre/DOSSPRE 2.0Binary.csv
      url: https://raw.githubusercontent.com/littletree-Y/graduation/8ffc844ec56bc17806a430a6f52823516c029649/data/requirement/DOSSPRE/DOSSPRE%202.0Binary.csv
      sha256: ecd542eb0160aa201dfb78bbd7e0acd458e7bc0c7a2efe5f654096332c3ddc86
      encoding: cp1252
  text_column: Requirement
  project_column: Project ID
  label_columns: {security: Class}
  label_map: {SR: security, NSR: non-security}
  repairs:
    - ["^'|'$", ""]  # texts are wrapped in single quotes

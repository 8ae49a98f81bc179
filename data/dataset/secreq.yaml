# @package _global_
defaults:
  - override /task: security

scenario:
  folds: project

dataset:
  name: secreq
  credit: Knauss, Houmb, Islam, Jürjens and Schneider, doi:10.5281/zenodo.4530183
  files:
    - path: secreq/CPN.csv
      url: https://raw.githubusercontent.com/oerich/SecReq/bb8e77f186120b3669522830dd5a615f464f0b3d/secReq/testfiles/CPN.csv
      sha256: e3bab0224f5d33e76877eec288170dfa789968bf95012b7cab38749d5c84883b
      encoding: cp1252
      project: CPN
    - path: secreq/GPS.csv
      url: https://raw.githubusercontent.com/oerich/SecReq/bb8e77f186120b3669522830dd5a615f464f0b3d/secReq/testfiles/GPS.csv
      sha256: a838f280125ed153c76b75244365ce0b719249983457621c5b3eddc40367c46b
      encoding: cp1252
      project: GPS
    - path: secreq/ePurse-selective.csv
      url: https://raw.githubusercontent.com/oerich/SecReq/bb8e77f186120b3669522830dd5a615f464f0b3d/secReq/testfiles/ePurse-selective.csv
      sha256: fab57d82f2482e3f35455f3dd3d659241822d1e9dccc87cde9adaa9f40fd6b64
      encoding: latin-1
      project: ePurse
  # Not valid CSV: texts hold bare semicolons and quotes. GPS's two junk lines do not match.
  line_pattern: ^(?P<text>.*);(?P<label>sec|nonsec)$
  text_column: text
  label_columns: {security: label}
  repairs:
    - ['^"[\s"]*(.*?)[\s"]*"$', '\1']  # wrapped in quotes, often several times
    - ['"{2,}', '"']
    - ['\x83\?[?\x9d]', "'"]  # ePurse's curly quotes, garbled at the source

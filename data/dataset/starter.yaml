# @package _global_
defaults:
  - override /task: fr_nfr

scenario:
  # Few folds, so that fine-tuning takes minutes on two CPU cores.
  folds: balanced
  outer_folds: 2
  inner_folds: 2

dataset:
  name: starter
  credit: reqclass starter corpus (model-written and model-labelled)
  files:
    - {path: starter/avionics.csv, project: avionics}
    - {path: starter/banking.csv, project: banking}
    - {path: starter/farm_app.csv, project: farm_app}
    - {path: starter/game_backend.csv, project: game_backend}
    - {path: starter/infusion_pump.csv, project: infusion_pump}
    - {path: starter/learning_platform.csv, project: learning_platform}
    - {path: starter/public_tender.csv, project: public_tender}
    - {path: starter/rail.csv, project: rail}
    - {path: starter/smart_metering.csv, project: smart_metering}
    - {path: starter/video_streaming.csv, project: video_streaming}
    - {path: starter/warehouse.csv, project: warehouse}
    - {path: starter/web_shop.csv, project: web_shop}
  text_column: text
  label_columns: {class: class, functional: functional, quality: quality, aspects: aspects}

# @package _global_
defaults:
  - override /task: custom

dataset:
  name: file
  path: ???
  text_column: text
  label_column: null  # null: "label", or a column per target named after it
  project_column: null  # null: "project", if the file has that column
  label_map: null  # your labels to the task's classes, as in {Business: functional}

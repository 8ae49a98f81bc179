# @package _global_
defaults:
  - override /task: custom

dataset:
  name: file
  path: ???
  text_column: null  # one or a list; null: found from the content
  sheet: null  # one or a list; null: all that have the text column
  where: null  # one or a list of COLUMN=VALUE
  label_column: null  # null: found from the content
  project_column: null  # null: "project", if the file has that column
  label_map: null  # your labels to the task's classes, as in {Business: functional}

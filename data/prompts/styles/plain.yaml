# For chat models. The requirement comes last, so that all before it is computed once.
labels: names
frame: |
  You are a requirements engineer. Put the software requirement below into one class: $names.
  $definitions
  $steps
  $reply
  $examples
  Requirement: $requirement
definition: "$name: $definition"
example: "Requirement: $requirement\nAnswer: $label"
reasoned_example: "Requirement: $requirement\nIts main concern matches the definition of $name best.\nAnswer: $label"
steps: |-
  Work in three steps:
  1. Say what the requirement demands.
  2. Compare that with each class's definition.
  3. Choose the class that fits best.
reply: Answer with $labels, and nothing else.
reasoned_reply: 'Keep each step to one sentence, then end with "Answer:" and $labels.'

# After the bare style in Supp (2026): little more than the classes, answered by number.
labels: numbers
frame: |
  Classes:
  $definitions
  $steps
  $reply
  $examples
  Requirement: $requirement
definition: $name
example: "Requirement: $requirement\nAnswer: $label"
reasoned_example: "Requirement: $requirement\nThis is a case of $name.\nAnswer: $label"
steps: "Steps: (1) find the main concern, (2) match it to a class."
reply: Give only the number of the requirement's class.
reasoned_reply: "Note each step briefly, then write \"Answer:\" and the class's number."

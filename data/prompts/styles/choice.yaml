# For flan-t5, which was tuned on multiple-choice questions. Class names mislead it, so it sees only definitions.
labels: letters
frame: |
  $examples
  "$requirement"
  What is this requirement about?
  $definitions
  $steps
  $reply
definition: $definition
example: 'Example of $label: "$requirement"'
reasoned_example: 'Example: "$requirement" This is a $name requirement. The answer: $label.'
steps: 1. Say what it demands. 2. Compare the options. 3. Choose one.
reply: ""
reasoned_reply: Give the reasoning first, step by step, and then the answer.

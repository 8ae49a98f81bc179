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
steps: "Step 1: say what it demands. Step 2: choose the option that fits."  # a bare "1." makes it write a list
reply: ""
reasoned_reply: Let's think step by step.  # the cue that it was tuned on (Kojima et al. 2022)

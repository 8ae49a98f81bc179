# After the short style in Supp (2026): one question, with the examples after the requirement.
labels: names
frame: |
  Is this requirement $names?
  $definitions
  Requirement: $requirement
  $examples
  $steps
  $reply
definition: "$name: $definition"
example: 'For comparison, the answer for "$requirement" is $label.'
reasoned_example: 'For comparison, "$requirement" fits the definition of $name, so its answer is $label.'
steps: "Steps: (1) find the main concern, (2) match it to a class."
reply: Answer with $labels.
reasoned_reply: 'Note each step briefly, then end with "Answer:" and $labels.'

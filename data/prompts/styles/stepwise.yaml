# After the stepwise style in Supp (2026): a procedure, class explanations and guidelines.
labels: names
frame: |
  You review software specifications, and label each requirement as $names.

  What the classes mean:
  $definitions

  How to proceed:
  1. Read the whole requirement.
  2. Find its main concern.
  3. Pick the class whose meaning covers that concern.

  Guidelines:
  - Go by what the requirement demands, not by single words in it.
  - Assume nothing that the text does not say.
  - If several classes apply, take the one that the requirement exists for.

  $steps
  $reply
  $examples
  Requirement: $requirement
definition: "- $name: $definition"
example: "Requirement: $requirement\nAnswer: $label"
reasoned_example: "Requirement: $requirement\nIts main concern falls under $name.\nAnswer: $label"
steps: Take the three steps one after the other.
reply: Answer with $labels, and nothing else.
reasoned_reply: 'Write one sentence for each, then end with "Answer:" and $labels.'

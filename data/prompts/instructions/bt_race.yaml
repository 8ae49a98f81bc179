# What bt_race's proposer is asked.
all_classes: |
  A language model sorts software requirements into classes, guided by these definitions:
  $definitions

  It got these right:
  $right

  It got these wrong:
  $wrong

  Words that are typical of each class in many more labelled requirements:
  $cues

  In a few sentences, say what the mistakes and the typical words show that the definitions miss. Then write
  definitions that cover it. Name kinds of requirement, not single cases, and quote none of the requirements.
  Use at most $max_words words for a class, and keep the classes' names.

  End with every class, one to a line, in this form:
  <definitions>
  class name: definition
  </definitions>
# For a small proposer.
one_class: |
  These software requirements were sorted wrongly:
  $wrong

  The definition of "$name" is: $definition
  Typical words of such requirements: $cues
  Rewrite the definition in under 15 words, using some of the typical words.
start: "New definition: a $name requirement is about"
# How the definition begins, in turns. Its own rewrites are mostly worse than the old text, so half extend that.
openings: ["$definition, such as $cue", "", "$definition, or $cue", ""]
row: '- "$requirement" is $gold (sorted as $predicted)'

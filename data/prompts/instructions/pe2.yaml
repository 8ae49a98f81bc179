# What PE2's proposer is asked.
all_classes: |
  You are improving the prompt of a language model that sorts software requirements into classes.

  The current prompt:
  <prompt>
  $prompt
  </prompt>

  Its class definitions, which are all that you may change:
  $definitions

  The best definitions so far, with their scores (higher is better):
  $history

  The current prompt gets these wrong:
  $wrong

  For each error, say in a sentence whether a definition is to blame and how it should change. Note what set
  the higher scores apart. Then revise the definitions. Use at most $max_words words for a class, keep the
  classes' names, and do not quote the requirements above.

  End with every class, one to a line, in this form:
  <definitions>
  class name: definition
  </definitions>
# For a small proposer.
one_class: |
  Software requirements were sorted with these definitions:
  $definitions

  The best definitions of "$name" so far:
  $history

  Sorted wrong:
  $wrong

  The definition of "$name" is: $definition
  Rephrase it in under 15 words, so that it fixes the mistakes.
# A start that ends in "such as" or "like" draws endless lists from a small model.
start: "Shorter and clearer: a $name requirement describes"
row: '- "$requirement" is $gold (sorted as $predicted)'

# What BT-APE's proposer is asked.
all_classes: |
  A language model sorts software requirements into classes, guided by these definitions:
  $definitions

  It got these right:
  $right

  It got these wrong:
  $wrong

  First work out, in a few sentences, what in the definitions led to the right answers and what led to the
  wrong ones. Then write better definitions:
  - Add features that tell the classes apart, say what a class excludes, and contrast classes that get confused.
  - Drop whatever is unclear or needless.
  - Stay general. Do not patch single cases, and do not quote the requirements above.
  - Use at most $max_words words for a class, and keep the classes' names.

  End with every class, one to a line, in this form:
  <definitions>
  class name: definition
  </definitions>
# For a small proposer.
one_class: |
  Software requirements were sorted with these definitions:
  $definitions

  Sorted right:
  $right

  Sorted wrong:
  $wrong

  The definition of "$name" is: $definition
  Rephrase it in under 15 words, so that it fixes the mistakes.
# A start that ends in "such as" or "like" draws endless lists from a small model.
start: "Shorter and clearer: a $name requirement describes"
row: '- "$requirement" is $gold (sorted as $predicted)'

# @package _global_
method:
  module: prompting
  style: auto  # choice for flan-t5, else plain; or bare, stepwise, question, or a file
  definitions: simple  # informed, or a file
  steps: false
  answer: auto  # score where the back end gives log-probabilities, else generate
  numbered: false  # answer by number whatever the style, as a server that scores must
  votes: 3  # where answers can vary
  max_tokens: 256  # of a generated answer

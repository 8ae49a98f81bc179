# What the memorisation probe asks. It never names the dataset, which would invite a guess from its reputation.
request: |-
  A software requirement was cut off halfway. It begins:

  $beginning

  About $words words are missing. Write those words and nothing else.

# Words and word pairs, with logistic regression.
name: tfidf
module: tfidf
max_ngram: 2
c: 30  # inverse strength of the L2 penalty
internal_weight: 5  # under intra_cross, an internal row counts as this many outside ones

# 30% pool, 30% validation, 40% test. Saves the classifier.
name: holdout

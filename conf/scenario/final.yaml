# Learn from every row and save the classifier.
name: final

# Stratified folds over all rows, whatever their project.
name: mixed

# Fit on the other projects, then continue on rows of the tested ones.
name: intra_cross

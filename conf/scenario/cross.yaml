# Test on some projects, train on the others.
name: cross

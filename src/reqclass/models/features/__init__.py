"""Vectors that a frozen model computes once for each text."""

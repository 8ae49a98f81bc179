"""Scores from gold and predicted labels."""

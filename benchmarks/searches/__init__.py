"""The parts of optimisers.py."""

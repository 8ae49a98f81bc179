"""The work that against_peers.py times, and each side's way of doing it."""

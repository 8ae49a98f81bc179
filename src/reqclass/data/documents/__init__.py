"""Users' files as sheets of text cells, and the same files with columns added."""

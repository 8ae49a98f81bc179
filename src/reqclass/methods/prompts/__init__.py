"""Prompts: their files, their text, and reading the answers."""

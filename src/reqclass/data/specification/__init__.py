"""Find the requirements and their labels in a user's file."""

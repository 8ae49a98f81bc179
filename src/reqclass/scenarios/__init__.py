"""Turn a dataset into splits: row ids by role, and nothing else."""

"""Requirements, tasks, the dataset catalogue and users' files."""

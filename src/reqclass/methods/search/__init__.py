"""The prompt search that the optimisers share."""

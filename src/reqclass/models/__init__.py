"""Run a pretrained model fast: finding it, choosing device and precision, and packing rows."""

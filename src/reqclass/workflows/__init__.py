"""Jobs that combine the other packages: labelling a file, and a guided prompt search."""

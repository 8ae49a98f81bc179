"""Jobs that combine the other packages: labelling a file, advice, memorisation, prompt studies."""

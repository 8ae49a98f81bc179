"""Ways to classify, behind one contract. A method is a module here that names its class METHOD."""

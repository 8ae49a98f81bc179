"""Statistics, figures and reports, from run folders alone."""

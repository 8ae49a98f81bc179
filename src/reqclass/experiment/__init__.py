"""The one runner behind the scripts: checking a request, run folders, resuming and MLflow."""

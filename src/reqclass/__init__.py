"""Classify software requirements, and find out which method suits the labels at hand."""

import os

# Requirements are confidential. Libraries read these switches when they are imported, so set them first.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["VLLM_NO_USAGE_STATS"] = "1"
os.environ.setdefault("USE_HUB_KERNELS", "0")  # or transformers fetches and runs compiled code from the hub

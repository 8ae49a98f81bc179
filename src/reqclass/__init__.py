"""Classify software requirements, and find out which method suits the labels at hand."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from reqclass.errors import UserError

if TYPE_CHECKING:
    from reqclass.workflows.api import Requirements, classify, fit, load, read
    from reqclass.workflows.classifier import Classifier

__all__ = ["Classifier", "Requirements", "UserError", "classify", "fit", "load", "read"]

# Requirements are confidential. Libraries read these switches when they are imported, so set them first.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["VLLM_NO_USAGE_STATS"] = "1"
os.environ.setdefault("USE_HUB_KERNELS", "0")  # or transformers fetches and runs compiled code from the hub


def __getattr__(name: str) -> Any:
    """These take seconds to import, which `reqclass --help` should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'reqclass' has no attribute {name!r}")
    return getattr(import_module("reqclass.workflows.api"), name)

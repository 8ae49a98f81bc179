"""The large models in memory. They stay for later runs, until one needs other models or other options."""

import gc
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

import torch

M = TypeVar("M")

# For threads to hold while they use models. Loading one, and its tokenizer, bear no second user.
MODELS_IN_USE = threading.Lock()
_loaded: dict[tuple[frozenset[Path], Path, Hashable], Any] = {}  # by a run's models, its own, and options


def resident(together: frozenset[Path], folder: Path, options: Hashable, load: Callable[[], M]) -> M:
    """The model in `folder`, which is one of those that a run needs `together`."""
    key = together, folder, options
    if key not in _loaded:
        unload(lambda others, other: others == together and other != folder)
        _loaded[key] = load()
    model: M = _loaded[key]
    return model


def unload(keep: Callable[[frozenset[Path], Path], bool] = lambda together, folder: False) -> None:
    """Free the memory of the loaded models, or of those that are not to be kept."""
    if dropped := [key for key in _loaded if not keep(key[0], key[1])]:
        for key in dropped:
            del _loaded[key]
        gc.collect()
        torch.cuda.empty_cache()

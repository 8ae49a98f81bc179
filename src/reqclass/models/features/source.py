"""A frozen model with one question, and the cache that lets it read each text only once."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from reqclass.errors import UserError
from reqclass.models.checkpoint import Checkpoint
from reqclass.models.features.frame import Frame, shared_frame
from reqclass.models.features.readers import VERSION, load_reader
from reqclass.models.hardware import Hardware, flops_per_second
from reqclass.models.packing import by_length
from reqclass.models.pretrained import matrix_weights
from reqclass.models.resident import resident
from reqclass.models.shelf import feature_cache
from reqclass.storage import digest

Vectors = dict[str, NDArray[np.float32]]  # by part
Report = Callable[[float], None]  # told of the share done

_TEXTS_AT_ONCE = 2048
_TOKENS_AT_ONCE = {"cpu": 3072, "mps": 4096, "cuda": 16384}
_SHARE_OF_PEAK_SPEED = 0.85  # for time estimates, measured on a CPU


@dataclass(frozen=True)
class FeatureSource:
    checkpoint: Checkpoint
    hardware: Hardware
    question: str  # empty: the model reads the text alone
    max_length: int
    beside: frozenset[Path] = field(default=frozenset(), compare=False)  # models to keep in memory with it

    def vectors(self, texts: Sequence[str], report: Report = lambda done: None) -> Vectors:
        """Each part with a row per text."""
        records = list(self._records(texts, report))
        return {
            name: np.stack([each[name] for each in records])
            for name in sorted(records[0].keys() - {"seconds"})
        }

    def compute(self, texts: Sequence[str], report: Report) -> float:
        """Fill the cache. Returns the seconds that the texts took, now or earlier."""
        return sum(record["seconds"].item() for record in self._records(list(dict.fromkeys(texts)), report))

    def missing_seconds(self, texts: Sequence[str]) -> dict[str, float]:
        """About how long each text takes that the cache lacks, by its key."""
        by_key = {self._key(text): text for text in texts}
        if not (missing := list(by_key.keys() - feature_cache().held(by_key))):
            return {}
        speed = _SHARE_OF_PEAK_SPEED * flops_per_second(self.hardware)
        per_token = 2 * matrix_weights(self.checkpoint.folder) / speed
        rows = self._frame.rows([by_key[key] for key in missing])
        return {key: per_token * len(row.tokens) for key, row in zip(missing, rows, strict=True)}

    def count_truncated(self, texts: Sequence[str]) -> int:
        return self._frame.count_truncated(texts)

    def _records(self, texts: Sequence[str], report: Report) -> Iterator[Vectors]:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = texts[start : start + _TEXTS_AT_ONCE]
            keys = [self._key(text) for text in some]
            found = {key: load(stored) for key, stored in feature_cache().read(keys).items()}
            if missing := {key: text for key, text in zip(keys, some, strict=True) if key not in found}:
                for records, done in self._read(missing):
                    feature_cache().write({key: save(record) for key, record in records.items()})
                    found |= records
                    report((start + done * len(some)) / len(texts))
            yield from (found[key] for key in keys)

    def _read(self, texts: dict[str, str]) -> Iterator[tuple[dict[str, Vectors], float]]:
        """Each batch's records by key, and the share done."""
        folder, keys, rows = self.checkpoint.folder, list(texts), self._frame.rows(list(texts.values()))
        together, options = self.beside | {folder}, ("features", self.hardware)
        reader = resident(together, folder, options, lambda: load_reader(folder, self.hardware))
        total, done = sum(len(row.tokens) for row in rows), 0
        for batch in by_length([row.tokens for row in rows], _TOKENS_AT_ONCE[self.hardware.device]):
            start = time.perf_counter()
            parts = {name: part.cpu().numpy() for name, part in reader([rows[at] for at in batch]).items()}
            if not all(np.isfinite(part).all() for part in parts.values()):
                raise UserError(f"The states of {self.checkpoint.name} are not finite. Set precision=fp32.")
            parts["seconds"] = np.full((len(batch), 1), (time.perf_counter() - start) / len(batch))
            done += sum(len(rows[at].tokens) for at in batch)
            records = ({name: part[row] for name, part in parts.items()} for row in range(len(batch)))
            yield dict(zip((keys[at] for at in batch), records, strict=True)), done / total

    def _key(self, text: str) -> str:
        return digest([self.identity, text])

    @cached_property
    def identity(self) -> str:
        return digest(
            [VERSION, self.checkpoint.revision, asdict(self.hardware), self.question, self.max_length]
        )

    @property
    def _frame(self) -> Frame:
        return shared_frame(self.checkpoint.folder, self.question, self.max_length)

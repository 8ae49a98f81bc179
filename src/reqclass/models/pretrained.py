"""Load a model's parts from its folder with transformers, running no code that the folder brings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers  # its models load when first named, which takes seconds
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from reqclass.errors import UserError
from reqclass.models.packing import Tokens
from reqclass.models.symbols import spell_out_unknown_symbols

_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"Cannot load the model in {folder}: {str(error).splitlines()[0]}") from error


def load_config(folder: Path) -> Any:
    with _loading(folder):
        config = AutoConfig.from_pretrained(folder, **_SAFELY)
        if config.is_encoder_decoder and config.model_type != "t5":
            raise ValueError(f"of the encoder-decoder models only T5 is supported, not {config.model_type}.")
    return config


def load_tokenizer(folder: Path) -> Any:
    with _loading(folder):
        tokenizer: Any = AutoTokenizer.from_pretrained(folder, **_SAFELY)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:  # made up by transformers
            raise ValueError("its tokenizer files are missing.")
    spell_out_unknown_symbols(tokenizer)
    return tokenizer


def load_backbone(folder: Path) -> Any:
    """The model without its task head; of T5, the encoder."""
    kind = transformers.T5EncoderModel if load_config(folder).model_type == "t5" else AutoModel
    return _load_weights(kind, folder, dtype=torch.float32, attn_implementation="eager")


def writes_text(folder: Path) -> bool:
    """False of an encoder, and of the sentence encoders that are made from T5 or a decoder."""
    kinds = load_config(folder).architectures or ()
    return any(kind.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")) for kind in kinds)


def load_generator(folder: Path, dtype: torch.dtype) -> Any:
    """The model with its vocabulary head."""
    kind = AutoModelForSeq2SeqLM if load_config(folder).is_encoder_decoder else AutoModelForCausalLM
    return _load_weights(kind, folder, dtype=dtype)


def _load_weights(kind: Any, folder: Path, **options: Any) -> Any:
    with _loading(folder):
        model, report = kind.from_pretrained(folder, output_loading_info=True, **options, **_SAFELY)
        # transformers fills gaps with random weights. That is right only for a pooler, which RoBERTa lacks.
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"{len(missing)} of its weights are missing, such as {missing[0]}.")
    return model


@cache
def matrix_weights(folder: Path) -> int:
    """How many weights each token is multiplied with, found without reading them."""
    with _loading(folder), torch.device("meta"):
        config = load_config(folder)
        build = transformers.T5EncoderModel if config.model_type == "t5" else AutoModel.from_config
        model = build(config)
    return sum(w.numel() for w in model.parameters()) - int(model.get_input_embeddings().weight.numel())


class Tokenizer:
    """Texts to tokens, cut at `max_length` or at the model's own limit. Each text is tokenised once."""

    def __init__(self, folder: Path, max_length: int) -> None:
        self._tokenizer, config = load_tokenizer(folder), load_config(folder)
        limits = [self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", max_length)]
        self.max_length: int = min(max_length, *limits)
        self._known: dict[str, Tokens] = {}

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._encode(new, self.max_length), strict=True))
        return [self._known[text] for text in texts]

    def count_truncated(self, texts: Sequence[str]) -> int:
        full = [text for text, row in zip(texts, self(texts), strict=True) if len(row) == self.max_length]
        return (
            sum(len(row) > self.max_length for row in self._encode(full, self.max_length + 1)) if full else 0
        )

    def save(self, folder: Path) -> None:
        self._tokenizer.save_pretrained(folder)

    def _encode(self, texts: list[str], max_length: int) -> list[Tokens]:
        # split_special_tokens: a requirement that mentions "[SEP]" or "<s>" means those letters.
        encoded = self._tokenizer(texts, truncation=True, max_length=max_length, split_special_tokens=True)
        return [row or [self._tokenizer.eos_token_id] for row in encoded["input_ids"]]


@cache
def pretrained_tokenizer(folder: Path, max_length: int) -> Tokenizer:
    """One tokenizer for all the fits that start from a checkpoint."""
    return Tokenizer(folder, max_length)

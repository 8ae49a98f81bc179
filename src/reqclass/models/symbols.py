"""Let a model read in words the symbols that it has no token for."""

from typing import Any

from tokenizers import Regex, normalizers

# By symbol: where it has this meaning, and the words. A "<" may also open a placeholder or a tag.
_MEANINGS = {
    "≤": ("≤", "at most"),
    "≦": ("≦", "at most"),
    "⩽": ("⩽", "at most"),
    "≥": ("≥", "at least"),
    "≧": ("≧", "at least"),
    "⩾": ("⩾", "at least"),
    "<=": ("<=|=<", "at most"),
    "<": (r"[<\x{FF1C}](?=\s|\d)", "less than"),
    "\u2039": (r"\x{2039}(?=\s?\d)", "less than"),
    "\u203a": (r"\x{203A}(?=\s?\d)", "more than"),
    "≠": ("≠", "not equal to"),
    "≈": ("≈", "about"),
    "~": (r"~(?=\s?\d)", "about"),
    "±": ("±", "plus or minus"),
    "\u00d7": ("\u00d7", "times"),
    "→": ("→", "to"),
    "‰": ("‰", "per thousand"),
    "∞": ("∞", "infinity"),
    "µ": (r"[\x{B5}\x{3BC}](?=[a-zA-Z]\b)", "micro"),
    "Ω": (r"[\x{2126}\x{3A9}]\b", "ohm"),
}


def spell_out_unknown_symbols(tokenizer: Any) -> None:
    """flan-t5 would read both "≤ 2 s" and "≥ 2 s" as "<unk> 2 s"."""

    def is_lost(symbol: str) -> bool:
        tokens, equals = (tokenizer.encode(each, add_special_tokens=False) for each in (symbol, "="))
        return tokenizer.unk_token_id in tokens or tokens == equals  # BERT strips "≠" of its stroke

    steps = [
        normalizers.Replace(Regex(pattern), f" {words} ")
        for symbol, (pattern, words) in _MEANINGS.items()
        if is_lost(symbol)
    ]
    if steps and (backend := getattr(tokenizer, "backend_tokenizer", None)):
        backend.normalizer = normalizers.Sequence([*steps, *filter(None, [backend.normalizer])])

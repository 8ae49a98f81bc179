"""Tell sentences, and requirements among them, from names, codes and titles."""

import re

_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")  # Thai, Japanese and Chinese
_WORD = re.compile(r"(?<!\S)\W*[^\W\d_]+(?:['\u2019-][^\W\d_]+)*\W*(?!\S)")
_DEMAND = re.compile(
    r"\b(shall|must|should|will|can|may|needs?|wants?|able|muss|müssen|soll|sollen|sollte|kann|darf|debe|deben"
    r"|deberá|deberán|doit|doivent|devra|deve|devem|dovrà|moet|moeten|dient)\b|こと|ならない|できる|必须|应",
    re.IGNORECASE,
)
_READ = 300  # characters of a cell
_SENTENCE_WORDS, _TITLE_WORDS = 4, 8


def count_words(cell: str) -> int:
    """Codes, numbers and addresses are none.

    >>> count_words("REQ-12: see https://example.org, and the user's page.")
    5
    """
    start = cell[:_READ]
    return len(_WORD.findall(start)) + len(_UNSPACED.findall(start)) // 2


def demands(cell: str) -> bool:
    return bool(_DEMAND.search(cell[:_READ]))


def is_sentence(cell: str) -> bool:
    return count_words(cell) >= _SENTENCE_WORDS


def could_be_title(cell: str) -> bool:
    return cell[-1:] not in ".;!?\u3002" and count_words(cell) <= _TITLE_WORDS and not demands(cell)

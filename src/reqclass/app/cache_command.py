"""`reqclass cache`."""

from rich.filesize import decimal

from reqclass.app.terminal import say
from reqclass.experiment.fit_cache import FitCache
from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.shelf import feature_cache
from reqclass.storage import remove


def show_cache(action: str) -> None:
    cache, shelves = FitCache(), {"answers": AnswerCache.shared(), "feature vectors": feature_cache()}
    if action == "clear":
        removed = cache.shrink(limit=-1)
        for shelf in shelves.values():
            remove(shelf.path)
        size = decimal(sum(entry.size for entry in removed))
        say(f"Removed {len(removed)} fits ({size}), and all answers and features.")
    entries = cache.entries()
    for entry in entries:
        say(f"{entry.last_used:%Y-%m-%d %H:%M}  {decimal(entry.size):>9}  {entry.description}")
    for name, shelf in shelves.items():
        say(f"{len(shelf)} {name}, {decimal(shelf.path.stat().st_size)}, in {shelf.path.parent}")
    used = decimal(sum(entry.size for entry in entries))
    say(f"{len(entries)} fits, {used} of {decimal(cache.limit)}, in {cache.folder}")

"""A progress bar at a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from reqclass.app.terminal import console, say
from reqclass.methods.observer import Observer
from reqclass.wording import duration

_SECONDS_BETWEEN_LOG_LINES, _SECONDS_WORTH_SAYING = 60, 5


class Bar:
    def __init__(self, total: float) -> None:
        self._total, self.done = total, 0.0
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=console,
            transient=True,
            refresh_per_second=1,
            speed_estimate_period=600,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=total)
        self._started = self._last_line = time.monotonic()

    def start(self) -> None:
        self._bar.start()

    def stop(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def advance(self, work: float) -> None:
        self._bar.advance(self._task, work)
        self.done += work
        now = time.monotonic()
        if not console.is_terminal and now - self._last_line > _SECONDS_BETWEEN_LOG_LINES and self.done:
            self._last_line, share = now, self.done / max(self._total, self.done)
            say(f"{share:.0%} done, about {duration((now - self._started) * (1 / share - 1))} left.")


class Shown(Observer):
    """One piece of work, announced if it takes a while."""

    def __init__(self, work: str) -> None:
        self._work, self._bar = work, Bar(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.stop()

    def begin(self, seconds: float) -> Observer:
        if seconds > _SECONDS_WORTH_SAYING:
            say(f"{self._work} takes about {duration(seconds)}.")
        self._bar.start()
        return self

    def progress(self, done: float) -> None:
        self._bar.advance(max(0, done - self._bar.done))

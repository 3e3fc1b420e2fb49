"""Showing staged work on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_LOG_SECONDS = 15


@contextmanager
def showing_stages() -> Iterator[Callable[[str, int, int], None]]:
    """Give a function that takes a stage's name, how much of it is done, and its total."""
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage, total=total, completed=done)
            bar.update(task, completed=done)

        yield show


def _logger() -> Callable[[str, int, int], None]:
    current, first, began, logged = "", 0, 0.0, 0.0

    def log(stage: str, done: int, total: int) -> None:
        nonlocal current, first, began, logged
        now = time.monotonic()
        if stage != current:
            current, first, began = stage, done, now
        elif done != total and now < logged + _LOG_SECONDS:
            return
        left = round((now - began) * (total - done) / (done - first)) if done > first else 0
        print(f"{stage}: {done}/{total}{f', {timedelta(seconds=left)} left' if left else ''}", file=sys.stderr)
        logged = now

    return log

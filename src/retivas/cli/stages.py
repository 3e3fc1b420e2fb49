"""Showing staged work on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_LOG_SECONDS = 15


@contextmanager
def showing_stages() -> Iterator[Callable[[str, int, int], None]]:
    """Give a function that takes a stage's name, how much of it is done, and its total."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, current, logged = bar.add_task("", total=None), "", time.monotonic()

        def show(stage: str, done: int, total: int) -> None:
            nonlocal current, logged
            if stage != current:
                bar.reset(task, description=stage, total=total, completed=done)
            bar.update(task, completed=done)
            if not console.is_terminal and (
                stage != current or done == total or time.monotonic() > logged + _LOG_SECONDS
            ):
                left = bar.tasks[0].time_remaining
                print(f"{stage}: {done}/{total}{f', {timedelta(seconds=left)} left' if left else ''}", file=sys.stderr)
                logged = time.monotonic()
            current = stage

        yield show

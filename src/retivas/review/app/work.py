"""A step that takes time. It runs on a thread, so that the page can watch it and stop it."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

from retivas.cohort.workers.pool import Pool, open_pool
from retivas.core.choices import Progress
from retivas.errors import RetivasError

Task = Callable[[Pool, Progress], Iterable[str]]
"""Does the step, and gives its notes."""


class Work:
    """One step, with its own workers. With `preload`, one imports those modules while the person is still choosing."""

    def __init__(self, preload: Iterable[str] = ()) -> None:
        self._workers, self._closing = ExitStack(), threading.Lock()
        self._pool = self._workers.enter_context(open_pool(preload=preload))
        self._thread: threading.Thread | None = None
        self._stopped, self._since = False, (0.0, 0)
        self.news: dict[str, Any] = {}
        """Its `step`, whether it is `running`, and its progress. In the end, its `notes` or its `error`."""

    def start(self, step: str, task: Task) -> None:
        self.news = {"step": step, "running": True, "stage": "Starting", "done": 0, "total": 0}
        self._thread = threading.Thread(target=self._run, args=(task,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """End the workers at once, and wait for the step. Whatever they had finished is kept."""
        self._stopped = True
        self._end_workers()
        if self._thread:
            self._thread.join()

    def _run(self, task: Task) -> None:
        ending: dict[str, Any] = {"error": "an unexpected fault: the window that started retivas shows it"}
        try:
            ending = {"notes": list(task(self._pool, self._progress))}
        except (RetivasError, OSError) as error:
            ending = {} if self._stopped else {"error": str(error)}
        finally:
            self._end_workers()
            self.news = self.news | ending | {"running": False}

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._stopped:
            raise RetivasError("the run was stopped")
        if stage != self.news["stage"] or done <= 1:  # the first takes longer, as a worker starts
            self._since = time.monotonic(), done
        began, first = self._since
        left = (time.monotonic() - began) * (total - done) / (done - first) if done > first + 1 else None
        self.news = self.news | {"stage": stage, "done": done, "total": total, "seconds": left}

    def _end_workers(self) -> None:
        with self._closing:
            self._workers.close()

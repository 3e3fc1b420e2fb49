"""One sitting of the editor: the run's images, the eye that is open, and the passage of an edit."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import log_path
from retivas.corrections.remembered import remember, sources
from retivas.errors import InputError, UsageError
from retivas.review.editor.eye_state import eye_state, segment_shapes
from retivas.review.editor.publisher import Publisher
from retivas.store.locks import Busy, lock
from retivas.store.table import read_rows

_SMALL_TABLE = 1000
"""Up to this many rows, results.csv is rewritten before an edit is answered."""


def run_folders(out: Path) -> set[str]:
    return {row.get("folder", "") for row in read_rows(out)} - {""}


@contextmanager
def reviewing(out: Path) -> Iterator["Session"]:
    folders = run_folders(out)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock(out, "review"))
        except Busy:
            raise UsageError(f"another 'retivas review' has {out} open: use its address, or stop it") from None
        yield stack.enter_context(closing(Session(out, folders)))


class Session:
    def __init__(self, out: Path, folders: set[str]) -> None:
        self.out, self.folders = out, folders
        self._lock = threading.Lock()
        self._publisher = Publisher(out, folders, self._lock)
        self._open: tuple[ReviewedEye, object] | None = None

    def close(self) -> None:
        with self._lock:
            self.folders = set()  # an edit that arrives from now on is refused
        self._publisher.close()

    def open(self, folder: str) -> dict[str, Any]:
        """An eye's state and the shapes of its segments; nothing if it was analysed with --tables-only."""
        with self._lock:
            if folder in self.folders and not (self.out / folder / "graph.npz").is_file():
                return {}
            eye = self._eye(folder)[0]
            return eye_state(eye) | {"segments": segment_shapes(eye), "trouble": self._publisher.trouble}

    def edit(self, folder: str, result: str, change: Callable[[ReviewedEye], None]) -> dict[str, Any]:
        """Make a change to the eye whose `result` the page was showing, and give its new state."""
        with self._lock:
            eye, stamp = self._eye(folder)
            if result != eye.result:
                raise InputError("This image was analysed again after the page showed it, so the edit was not made.")
            change(eye)
            state = eye_state(eye)
            if log_path(self.out, folder).is_file() and stamp == self._stamp(folder):
                remember(self.out, folder, sources(self.out, folder), state["cells"])
            self._publisher.publish(folder)
        if len(self.folders) <= _SMALL_TABLE:
            self._publisher.update_table()
        return state | {"trouble": self._publisher.trouble}

    def _eye(self, folder: str) -> tuple[ReviewedEye, object]:
        if folder not in self.folders:
            raise InputError("This run has no such image.")
        stamp = self._stamp(folder)
        if self._open is None or (self._open[0].folder, self._open[1]) != (folder, stamp):
            self._open = ReviewedEye(self.out, folder), stamp
        return self._open

    def _stamp(self, folder: str) -> tuple[int, int]:
        """What changes when an image is analysed again."""
        status = (self.out / folder / "result.json").stat()
        return status.st_ino, status.st_mtime_ns

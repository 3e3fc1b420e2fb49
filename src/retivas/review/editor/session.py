"""One sitting of the editor: the run's images, the eyes that are open, and the passage of an edit."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import log_path
from retivas.corrections.remembered import remember, sources
from retivas.errors import InputError, RetivasError, UsageError
from retivas.review.editor.eye_state import eye_state
from retivas.review.editor.publisher import Publisher
from retivas.review.report.corrected_shapes import corrected_shapes
from retivas.review.report.methods import methods_of
from retivas.store import formats
from retivas.store.locks import Busy, lock
from retivas.store.table import read_rows

_SMALL_TABLE = 1000
"""Up to this many rows, and with no regions to measure, results.csv is rewritten before an edit is answered."""
_OPEN_EYES = 4
"""Kept in memory: the eye on show, the next, and the last two."""


class Stale(RetivasError):
    """An edit was made on a state of its eye that has changed since."""


def run_folders(out: Path) -> dict[str, str]:
    """The id of each of a run's images, by its folder."""
    return {row["folder"]: row["id"] for row in read_rows(out) if row.get("folder")}


@contextmanager
def reviewing(out: Path) -> Iterator["Session"]:
    """A session that has `out` to itself. On leaving, results.csv and the report hold every edit."""
    folders = run_folders(out)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock(out, "review"))
        except Busy:
            raise UsageError(f"another 'retivas review' has {out} open: use its address, or stop it") from None
        yield stack.enter_context(closing(Session(out, folders)))


class Session:
    """Answers the page's requests, which come on several threads."""

    def __init__(self, out: Path, folders: dict[str, str]) -> None:
        self.out, self.folders = out, folders
        self._lock = threading.Lock()
        self._publisher = Publisher(out, set(folders), self._lock)
        self._open: dict[str, tuple[ReviewedEye, object]] = {}
        self._edited: dict[str, tuple[object, dict[str, Any]]] = {}

    def close(self) -> None:
        with self._lock:
            self.folders = {}  # an edit that arrives from now on is refused
        self._publisher.close()

    def open(self, folder: str, ahead: bool = False) -> dict[str, Any]:
        """An eye's state; nothing if its folder has no graph. For one loaded `ahead`, a first edit is prepared too."""
        if folder in self.folders and not (self.out / folder / formats.GRAPH).is_file():
            return {}
        eye = self._eye(folder)[0]
        if ahead:
            eye.vessel_editor.painter.vessel_pixels  # noqa: B018
        with self._lock:
            return eye_state(eye) | {"trouble": self._publisher.trouble}

    def shapes_file(self, folder: str) -> Path:
        """The report's data file with an eye's shapes as they are now, for its card in the gallery."""
        self._require(folder)
        return corrected_shapes(self.out, folder)

    def edit(self, folder: str, revision: str, change: Callable[[ReviewedEye], object]) -> dict[str, Any]:
        """Make a change to the eye whose `revision` the page was showing, and give its new state."""
        eye, stamp = self._eye(folder)
        with self._lock:
            self._require(folder)
            if revision != eye.revision:
                raise Stale("it was edited in another tab, or analysed again, after this page showed it")
            did = change(eye)
            state = eye_state(eye)
            if log_path(self.out, folder).is_file() and stamp == self._stamp(folder):
                remember(self.out, folder, sources(self.out, folder), state["cells"])
                corrected_shapes(self.out, folder, state["shapes"])
            self._edited[folder] = stamp, state["index"]
            self._publisher.publish(folder)
        quick = len(self.folders) <= _SMALL_TABLE and not (self.out / formats.REGIONS).is_file()
        if quick and not self._publisher.trouble:
            self._publisher.update_table()
        return state | {"did": did or "", "trouble": self._publisher.trouble}

    def edited(self) -> dict[str, Any]:
        """The index entries of the eyes edited in this session, which the report may lack, and any `trouble`."""
        if self._publisher.trouble:
            self._publisher.update_table()
        with self._lock:
            edited = list(self._edited.items())
        entries = {folder: entry for folder, (stamp, entry) in edited if stamp == self._stamp(folder)}
        return {"entries": entries, "trouble": self._publisher.trouble}

    def methods(self) -> str:
        """The methods paragraph, with every edit so far."""
        self._publisher.update_table()
        if self._publisher.trouble:
            raise RetivasError(self._publisher.trouble)
        return methods_of(self.out)

    def _eye(self, folder: str) -> tuple[ReviewedEye, object]:
        """The files are read outside the lock, so that loading the next eye holds up no edit."""
        self._require(folder)
        stamp, known = self._stamp(folder), self._open.get(folder)
        if known is None or known[1] != stamp:
            known = ReviewedEye(self.out, folder), stamp
        with self._lock:
            self._open.pop(folder, None)
            self._open = dict([*self._open.items(), (folder, known)][-_OPEN_EYES:])
        return known

    def _require(self, folder: str) -> None:
        if folder not in self.folders:
            raise InputError("this run has no such image")

    def _stamp(self, folder: str) -> tuple[int, int] | None:
        """What changes when an image is analysed again."""
        try:
            status = (self.out / folder / formats.RESULT).stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns

"""One sitting of the editor on one run: its eyes, those that are open, and the passage of an edit."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from retivas.cohort.results import Run
from retivas.corrections import corrected_values
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.landmark_edits import Unlikely
from retivas.errors import InputError, RetivasError, UsageError
from retivas.review.editor.eye_state import eye_state
from retivas.review.editor.publisher import Publisher
from retivas.review.editor.sitting import Sitting
from retivas.review.report.corrected_shapes import corrected_shapes
from retivas.review.report.listing import data_files, index_entry
from retivas.review.report.methods import methods_of
from retivas.store import formats, read_result, values
from retivas.store.locks import Busy, lock
from retivas.store.shapes import shapes
from retivas.store.table import as_text

Answer = TypeVar("Answer")
_OPEN_EYES = 4
"""Kept in memory: the eye on show, the next, and the last two."""
_PLAIN = Sitting()


class Refused(RetivasError):
    """A request that cannot be met, with its HTTP `status`. Its words name no file, and are never masked."""

    def __init__(self, words: str, status: int = 400) -> None:
        super().__init__(words)
        self.status = status


@contextmanager
def reviewing(out: Path, sitting: Sitting = _PLAIN, *, unfinished: bool = False) -> Iterator["Session"]:
    """Give the one session of this grader on `out`. On leaving, the tables and the report hold every edit."""
    run = Run(out, unfinished=unfinished)
    whose = hashlib.sha256(f"{sitting.grader} {bool(sitting.second)}".encode()).hexdigest()[:12]
    with ExitStack() as stack:
        try:
            stack.enter_context(lock(out, f"review-{whose}" if sitting.grader else "review"))
        except Busy:
            raise UsageError(f"another 'retivas review' has {out} open: use its address, or stop it") from None
        yield stack.enter_context(closing(Session(run, sitting)))


class Session:
    """Answers the page's requests, which come on several threads. Each names an eye by its folder on the page."""

    def __init__(self, run: Run, sitting: Sitting) -> None:
        self.out, self.sitting, self._run = run.out, sitting, run
        self._eyes, self._roster = sitting.eyes(run.folders()), run.roster.digest
        self._lock, self._closed = threading.Lock(), False
        self._open: dict[str, tuple[ReviewedEye, object]] = {}
        self._publisher = Publisher(run.out)
        self._publisher.update_all()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._publisher.close()

    def settle(self) -> None:
        """Wait until the tables and the report hold every edit, or say why they cannot."""
        self._publisher.update_all()
        if self._trouble:
            raise Refused(self._trouble)

    def folder(self, shown: str) -> str:
        """Give an eye's true folder. On the run's own report, one that `analyze` has added since is known too."""
        unknown = shown not in self._eyes and self.sitting.sees_report
        if unknown and (run := Run(self.out, unfinished=True)).roster.digest != self._roster:
            self._eyes, self._roster = self.sitting.eyes(run.folders()), run.roster.digest
        if self._closed or shown not in self._eyes:
            raise Refused("this run has no such image")
        return self._eyes[shown][1]

    @cached_property
    def own_data(self) -> dict[str, str]:
        """The page's data files for a masked or a second grader, by name."""
        listed, rows = {own.folder: own for own in self._run.roster}, []
        for shown, (name, folder) in self._eyes.items():
            row = (self._run.read(listed[folder], corrected=False) or [{}])[0]
            row |= {column: as_text(value) for column, value in (self._corrected(folder) or {}).items()}
            rows.append(self.sitting.cells(row) | {"id": name, "folder": shown})
        return dict(data_files(rows, {"masked": self.sitting.masked, "apart": bool(self.sitting.second)}))

    def open(self, shown: str, ahead: bool = False) -> dict[str, Any]:
        """Give an eye's state, or nothing if it has no graph. For one loaded `ahead`, a first edit is prepared too."""
        if not (self.out / self.folder(shown) / formats.GRAPH).is_file():
            return {}
        if ahead:
            self._eye(shown).vessel_editor.painter.vessel_pixels  # noqa: B018
        return self.look(shown, lambda eye: eye_state(eye, self.sitting)) | {"trouble": self._trouble}

    def shapes(self, shown: str) -> dict[str, Any]:
        """Give an eye's drawing as it is now, for its card in the list."""
        return self.sitting.shapes(shapes(self._read(self.folder(shown)).reviewed().analysis))

    def look(self, shown: str, work: Callable[[ReviewedEye], Answer]) -> Answer:
        """Do some work on an eye, while no other request does."""
        eye = self._eye(shown)
        with self._lock:
            self.folder(shown)
            try:
                return work(eye)
            except InputError as error:
                if Path(eye.folder).name in str(error):
                    raise
                raise Refused(str(error), 422 if isinstance(error, Unlikely) else 400) from error

    def edit(self, shown: str, revision: str, change: Callable[[ReviewedEye], object]) -> dict[str, Any]:
        """Make a change to the eye whose `revision` the page was showing, and give its new state."""

        def work(eye: ReviewedEye) -> dict[str, Any]:
            if revision != eye.revision:
                raise Refused("it was edited in another tab, or analysed again, after this page showed it", 409)
            did, sources = change(eye), eye.log.sources
            state: dict[str, Any] = eye_state(eye, self.sitting) | {"did": did or ""}
            # What has just been measured is kept for the tables and the report, unless its files changed meanwhile.
            if sources == eye.log.sources and eye is self._still_open(eye.folder):
                eye.log.remember(values(eye.reviewed().analysis), sources=sources)
                if self.sitting.sees_report:
                    corrected_shapes(self.out, eye.folder, state["shapes"])
            return state

        state = self.look(shown, work)
        self._publisher.after_edit()
        return state | {"trouble": self._trouble}

    def edited(self) -> dict[str, Any]:
        """Give the index entries of the eyes that anyone has edited since this session began, and any `trouble`."""
        if self._publisher.trouble:
            self._publisher.update_tables()
        changed = Run(self.out, unfinished=True).sources.logs.items() ^ self._run.sources.logs.items()
        folders = {path.rpartition("/")[0] for path, _ in changed}
        entries = {
            shown: index_entry(self.sitting.cells(self._corrected(folder) or read_result(self.out / folder)["values"]))
            for shown, (_, folder) in self._eyes.items()
            if folder in folders and (self.out / folder / formats.RESULT).is_file()
        }
        return {"entries": entries, "trouble": self._trouble, "grader": self.sitting.grader}

    def methods(self) -> str:
        """Give the methods paragraph, with every edit so far."""
        return methods_of(self.out)

    @property
    def _trouble(self) -> str:
        trouble = self._publisher.trouble
        return trouble.partition(":")[0] + "." if trouble and self.sitting.masked else trouble

    def _corrected(self, folder: str) -> dict[str, Any] | None:
        return corrected_values(self.out, folder, self.sitting.grader if self.sitting.second else "")

    def _read(self, folder: str) -> ReviewedEye:
        eye = ReviewedEye(self.out, folder, self.sitting.grader, bool(self.sitting.second))
        eye.masked = self.sitting.masked
        return eye

    def _eye(self, shown: str) -> ReviewedEye:
        """The files are read outside the lock, so that loading the next eye holds up no edit."""
        stamp = self._stamp(folder := self.folder(shown))
        eye = self._still_open(folder) or self._read(folder)
        with self._lock:
            self._open.pop(folder, None)
            self._open = dict([*self._open.items(), (folder, (eye, stamp))][-_OPEN_EYES:])
        return eye

    def _still_open(self, folder: str) -> ReviewedEye | None:
        eye, stamp = self._open.get(folder, (None, None))
        return eye if stamp == self._stamp(folder) else None

    def _stamp(self, folder: str) -> tuple[int, int]:
        """What changes when an image is analysed again."""
        try:
            status = (self.out / folder / formats.RESULT).stat()
        except FileNotFoundError:
            raise Refused("its result is gone, as when it is given another id: reload the page") from None
        return status.st_ino, status.st_mtime_ns

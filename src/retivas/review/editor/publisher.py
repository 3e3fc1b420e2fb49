"""Carrying edits into the tables and the report, without making the next edit wait for a large table."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from retivas.cohort.results import Run
from retivas.cohort.table import refresh
from retivas.errors import FileInUse, RetivasError
from retivas.review.report.writer import write_report

_SMALL_TABLE = 1000
"""Up to this many rows, and with no regions to measure, results.csv is rewritten before an edit is answered."""
_IN_USE = "a table is open in another program, such as Excel. Once that is closed, retivas review brings it up to date"


class Publisher:
    """Keeps the tables up with every edit. The report follows when it is asked to, since the editor needs none."""

    def __init__(self, out: Path) -> None:
        self._out, self._lock, self._background = out, threading.Lock(), ThreadPoolExecutor(1)
        self._run: Run | None = None
        self._reported = ""
        self.trouble = ""
        """Why the tables are behind, if they are."""

    def after_edit(self) -> None:
        run = self._run
        if run and run.total <= _SMALL_TABLE and not run.about["settings"]["regions"] and not self.trouble:
            self.update_tables()
        else:
            self._background.submit(self.update_tables)

    def update_tables(self) -> None:
        with self._lock:
            try:
                self._run, self.trouble = refresh(self._out, self._run), ""
            except (RetivasError, OSError) as error:
                why = _IN_USE if isinstance(error, FileInUse) else error
                self.trouble = f"The corrections are saved, but results.csv is not up to date: {why}"

    def update_all(self) -> None:
        """Bring the tables and the report up to date. While `analyze` runs, they are left to it."""
        self.update_tables()
        with self._lock:
            run = Run(self._out, unfinished=True)
            if run.finished and (state := run.sources.digest(second=True)) != self._reported:
                write_report(self._out)
                self._reported = state

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)
        self.update_all()
        if self.trouble:
            raise RetivasError(self.trouble)

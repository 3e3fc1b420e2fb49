"""Carrying edits into results.csv and the report, without making the next edit wait for a large table."""

import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from retivas.corrections import corrected_regions, corrected_values
from retivas.corrections.log import UNPUBLISHED, log_path, logged_folders
from retivas.errors import FileInUse, RetivasError
from retivas.review.report.writer import write_report
from retivas.store.table import update_row

_REPORT = "import sys, pathlib, retivas.review; retivas.review.write_report(pathlib.Path(sys.argv[1]))"
_QUIET_SECONDS = 1.5
_IN_USE = "a table is open in another program, such as Excel. Once that is closed, retivas review brings it up to date"


class Publisher:
    """Keeps the tables and the report up with the logs."""

    def __init__(self, out: Path, folders: set[str], editing: threading.Lock) -> None:
        """Catch up with the edits that a script or a killed editor left. `editing` is held while a log changes."""
        self._out, self._editing = out, editing
        self._waiting = logged_folders(out, UNPUBLISHED) & folders
        self._table_lock = threading.Lock()
        self._report_is_stale = False
        self.trouble = ""
        """Why the table is behind, if it is."""
        self.update_table()
        write_report(out)
        self._table, self._report = _Repeater(self.update_table, 0), _Repeater(self._update_report, _QUIET_SECONDS)

    def publish(self, folder: str) -> None:
        """Call after changing a log."""
        self._waiting.add(folder)
        self._report_is_stale = True
        self._table.wake()
        self._report.wake()

    def update_table(self) -> None:
        with self._table_lock:
            for folder in self._waiting.copy():
                try:
                    with self._editing:
                        self._waiting.remove(folder)
                        row = corrected_values(self._out, folder)
                    update_row(self._out, folder, row or {}, partial(corrected_regions, self._out, folder))
                except (RetivasError, OSError) as error:
                    self._waiting.add(folder)
                    why = _IN_USE if isinstance(error, FileInUse) else error
                    self.trouble = f"The corrections are saved, but results.csv is not up to date: {why}"
                    return
                with self._editing:
                    if folder not in self._waiting:
                        log_path(self._out, folder).with_name(UNPUBLISHED).unlink(missing_ok=True)
            self.trouble = ""

    def close(self) -> None:
        self._table.stop()
        self._report.stop()
        self.update_table()
        if self.trouble:
            raise RetivasError(self.trouble)
        if self._report_is_stale:
            write_report(self._out)

    def _update_report(self) -> None:
        """In a process of its own: on a thread, a large report would slow the measuring of edits."""
        self._report_is_stale = False
        self.update_table()
        command = [sys.executable, "-P", "-c", _REPORT, str(self._out)]
        if subprocess.run(command, capture_output=True, check=False).returncode or self.trouble:
            self._report_is_stale = True  # `close` tries again, and names the fault


class _Repeater:
    """Runs a task on its own thread after it is woken, once the wakings have paused for `quiet` seconds."""

    def __init__(self, task: Callable[[], None], quiet: float) -> None:
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=(task, quiet), daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()
        self._thread.join()

    def _run(self, task: Callable[[], None], quiet: float) -> None:
        while self._woken.wait():
            self._woken.clear()
            if self._stopped.wait(quiet):
                return
            if not self._woken.is_set():
                task()

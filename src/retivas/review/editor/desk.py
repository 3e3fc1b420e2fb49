"""The run that a server has open. `retivas app` opens one after another."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from retivas.review.editor.session import Refused, Session, reviewing
from retivas.review.editor.sitting import Sitting


class Desk:
    """Holds at most one run, for one sitting."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self.out: Path | None = None
        self.watching = False
        """Whether the run may be unfinished, so that the page is given its rows one by one."""
        self.about: Mapping[str, Any] = {}
        """What the page is told of such a run."""
        self.extra_html = ""
        """What ends the page's body, after the editor's own markup."""
        self._session: Session | None = None
        self._lock, self._closing = threading.RLock(), ExitStack()

    def open(self, out: Path) -> None:
        """Close what is open, and serve the finished run in `out`."""
        with self._lock:
            self.close()
            self._session = self._closing.enter_context(reviewing(out, self.sitting))
            self.out = out

    def watch(self, out: Path, about: Mapping[str, Any] | None = None) -> None:
        """Close what is open, and serve whatever eyes the run in `out` has finished, though it may not have begun."""
        with self._lock:
            self.close()
            self.out, self.watching, self.about = out, True, about or {}

    def close(self) -> None:
        """Bring the tables and the report up to date, and let go of the run even if that fails."""
        with self._lock:
            self.out, self._session, self.watching, self.about = None, None, False, {}
            self._closing.close()

    def settle(self) -> None:
        """Wait until the tables and the report hold every edit."""
        if session := self._session:
            session.settle()

    @property
    def session(self) -> Session:
        with self._lock:
            if self.out is None:
                raise Refused("no run is open")
            if self._session is None:
                self._session = self._closing.enter_context(reviewing(self.out, self.sitting, unfinished=True))
            return self._session

"""Locks between processes. They are SQLite's: alike on every platform, and gone when their process is killed."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from retivas.errors import UsageError
from retivas.store.formats import STATE

_WAIT_SECONDS = 3600


class Busy(UsageError):
    """Another process holds the lock."""


@contextmanager
def lock(out: Path, name: str, *, shared: bool = False, wait: bool = False) -> Iterator[None]:
    """Hold the lock called `name` for the block. Raises `Busy` if it is taken, unless told to `wait`."""
    path = out / STATE / f"{name}.lock"
    try:
        path.parent.mkdir(exist_ok=True)
        if path.is_file() and path.stat().st_size:  # ours are empty, and SQLite would refuse this one for ever
            os.truncate(path, 0)
        connection = sqlite3.connect(path, timeout=0.2 if wait else 0, isolation_level=None, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        raise UsageError(f"cannot write in {out}: {error}") from error
    with closing(connection):
        # Many short waits, as SQLite's own cannot be interrupted.
        if not any(_take(connection, out, shared) for _ in range(5 * _WAIT_SECONDS if wait else 1)):
            raise Busy(f"another run is writing to {out}: wait for it to end, or choose another output folder")
        yield


def _take(connection: sqlite3.Connection, out: Path, shared: bool) -> bool:
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
        connection.execute("SELECT * FROM sqlite_master").fetchall()
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise UsageError(f"{out} must be writable, on a file system with file locks: {error}") from error
        connection.rollback()
        return False
    return True

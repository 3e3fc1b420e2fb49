"""Writing a file so that a reader never sees half of it."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from retivas.errors import FileInUse

_PAUSES = (0.02, 0.05, 0.1, 0.3, 0.5)
"""Seconds between tries. On Windows, a virus scanner or another reader holds a file for a moment."""


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Give a temporary path beside `path`, and rename it to `path` once the block succeeds.

    A file that is not `durable` does not wait for the disk, so a power cut may spoil it. Its reader must notice that.
    """
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.part")
    try:
        yield temporary
        if durable:
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
        once_closed(path, lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    with replacing(path, durable) as temporary:
        temporary.write_bytes(content)


def copy_atomically(source: Path, path: Path) -> None:
    with replacing(path) as temporary:
        shutil.copyfile(source, temporary)


def once_closed(path: Path, change: Callable[[], object]) -> None:
    """Replace, move or delete `path` by calling `change`. Raises `FileInUse` if another program keeps it open."""
    for pause in (*_PAUSES, 0):
        try:
            change()
        except PermissionError:
            time.sleep(pause)
        else:
            return
    raise FileInUse(
        f"{path.name} is open in another program, such as Excel, or is write-protected. "
        "Close it, then run the same command again: nothing is lost"
    )

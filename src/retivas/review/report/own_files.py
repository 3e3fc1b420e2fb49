"""The report's files. Each begins with a signature, so that nobody else's file is replaced or removed."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from retivas.errors import UsageError
from retivas.io.atomic import write_atomically
from retivas.store.formats import REPORT_SIGNATURE

_SIGNATURE = f"{REPORT_SIGNATURE}, and replaced after every run."


def _first_line(path: Path) -> bytes:
    return (f"<!-- {_SIGNATURE} -->\n" if path.suffix == ".html" else f"/* {_SIGNATURE} */\n").encode()


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline(200) == _first_line(path)


def require_ours(path: Path) -> None:
    if (path.exists() or path.is_symlink()) and not is_ours(path):
        raise UsageError(f"the report would replace {path}, which retivas did not write: move that file away")


def write(path: Path, text: str) -> Path:
    require_ours(path)
    content = _first_line(path) + text.encode()
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    return path


def as_script(data: Any) -> str:
    """Data as a script, which is the one kind of file that a page opened from disk may load."""
    return f"document.currentScript.data = {json.dumps(data, separators=(',', ':'))};\n"


def read_script(path: Path) -> Any:
    """The data in a file that `as_script` made, or None if it is missing or damaged."""
    try:
        return json.loads(path.read_text(encoding="utf-8").partition("=")[2].strip().removesuffix(";"))
    except (OSError, ValueError):
        return None


def remove_others(folder: Path, kept: set[Path]) -> None:
    """Remove what an earlier report wrote below `folder` and this one did not, and the folders that this empties."""
    for path in sorted(set(folder.rglob("*.*")) - kept, key=lambda path: -len(path.parts)):
        if path.suffix in (".html", ".css", ".js") and is_ours(path):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()

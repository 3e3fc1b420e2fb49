"""Choosing a folder. This lists names, and opens no file."""

import os
import string
import sys
from pathlib import Path
from typing import Any

from retivas.errors import UsageError
from retivas.images import is_image_name

_SHEETS, _LISTED = (".csv", ".tsv", ".xlsx", ".xlsm"), 500


def list_folder(folder: Path) -> dict[str, Any]:
    """Give the folders above and in a folder, its possible manifests, and its number of pictures."""
    try:
        with os.scandir(folder) as listing:
            children = {child.name: child.is_dir() for child in listing if not child.name.startswith((".", "~$", "$"))}
    except OSError as error:
        raise UsageError(f"the folder {folder} cannot be read: {error.strerror}") from error
    names = [name for name, is_folder in children.items() if is_folder or name.lower().endswith(_SHEETS)]
    names.sort(key=lambda name: (children[name], name.casefold()))
    drives = [f"{letter}:\\" for letter in string.ascii_uppercase] if sys.platform == "win32" else []
    return {
        "path": str(folder),
        "above": [[above.name or str(above), str(above)] for above in [*reversed(folder.parents), folder]],
        "places": [["Home", str(Path.home())], *([drive, drive] for drive in filter(os.path.isdir, drives))],
        "inside": [[name, str(folder / name), children[name]] for name in names[:_LISTED]],
        "more": len(names[_LISTED:]),
        "pictures": sum(is_image_name(name) or name.lower().endswith(".dcm") for name in children),
    }

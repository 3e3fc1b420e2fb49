"""A person's corrections: kept apart from the automatic result, and applied to whatever result a later run gives."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retivas.corrections.log import log_path
from retivas.corrections.remembered import recall, remember, sources
from retivas.store.formats import REGIONS, RESULT
from retivas.store.migrations import current_row

if TYPE_CHECKING:
    from retivas.core.columns import Value

__all__ = ["corrected_regions", "corrected_values"]


def corrected_values(out: str | Path, folder: str) -> "dict[str, Value] | None":
    """Give an image's `store.values` with its corrections, or None if it has none or has no result.

    A correction that cannot be applied leaves the automatic values, and `notes` says so.
    """
    out = Path(out)
    if not (folder and log_path(out, folder).is_file() and (out / folder / RESULT).is_file()):
        return None

    def make() -> dict[str, Any]:
        from retivas.corrections.row import row_values

        return row_values(out, folder)

    return current_row(_made_once(out, folder, "row", make))


def corrected_regions(out: str | Path, folder: str) -> bytes:
    """Give the content of an image's regions.csv with any corrections. The image must have that file."""
    out = Path(out)
    row = corrected_values(out, folder)
    if row is None or not (row["corrected"] or row["status"] == "failed"):
        return (out / folder / REGIONS).read_bytes()

    def make() -> dict[str, Any]:
        from retivas.corrections.row import regions_text

        return {"text": regions_text(out, folder)}

    return str(_made_once(out, folder, "regions", make)["text"]).encode()


def _made_once(out: Path, folder: str, name: str, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    made_from = sources(out, folder)
    if (made := recall(out, folder, made_from, name)) is None:
        made = make()
        if sources(out, folder) == made_from:  # no edit came meanwhile
            remember(out, folder, made_from, made, name)
    return made

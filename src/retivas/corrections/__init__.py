"""A person's corrections: kept apart from the automatic result, and applied to whatever result a later run gives."""

from pathlib import Path
from typing import TYPE_CHECKING

from retivas.corrections.log import log_path
from retivas.corrections.remembered import recall, remember, sources
from retivas.store.migrations import current_row

if TYPE_CHECKING:
    from retivas.store.columns import Value

__all__ = ["corrected_values"]


def corrected_values(out: Path, folder: str) -> "dict[str, Value] | None":
    """An image's `store.values` with its corrections; None if it never had any, or has no result.

    A correction that cannot be applied leaves the automatic values, and `notes` says so.
    """
    if not (folder and log_path(out, folder).is_file() and (out / folder / "result.json").is_file()):
        return None
    made_from = sources(out, folder)
    if (row := recall(out, folder, made_from)) is None:
        from retivas.corrections.row import row_values

        row = row_values(out, folder)
        if sources(out, folder) == made_from:  # no edit came meanwhile
            remember(out, folder, made_from, row)
    return current_row(row)

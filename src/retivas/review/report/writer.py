"""Writing OUT/report/: the page, and the data files that it loads as it needs them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from retivas.corrections.log import logged_folders
from retivas.errors import InputError, UsageError
from retivas.review.report import own_files
from retivas.review.report.corrected_shapes import corrected_shapes
from retivas.review.report.counts import Counts
from retivas.review.report.listing import Cells, Listing, data_files
from retivas.review.report.methods import methods_paragraph, run_of
from retivas.review.report.shell import shell_files
from retivas.store import formats
from retivas.store.migrations import current_row, is_current_row
from retivas.store.table import read_rows

_OLD_SHAPES = 200
"""Release 0.5.0 stored no shapes. They are made for this many of its rows; from disk, the rest show overlay.jpg."""
_STRAYS_NAMED = 20


def write_report(out: str | Path) -> Path:
    """Write the report of the run in the output folder `out`, and give the path of its page."""
    out = Path(out)
    run, folder = run_of(out), out / formats.REPORT
    own_files.require_ours(folder / "index.html")
    counts, strays, shapes = Counts(out), logged_folders(out), set()

    def rows() -> Iterator[Cells]:
        for cells in read_rows(out):
            counts.add(cells := cells if is_current_row(cells) else current_row(cells))
            strays.discard(cells["folder"])
            yield cells

    def shapes_of(cells: Cells) -> str:
        old = run["retivas_version"] == "0.5.0" and counts.analysed <= _OLD_SHAPES
        if (cells["corrected"] == "true" or old) and (out / cells["folder"] / formats.GRAPH).is_file():
            with suppress(InputError):  # the page names a picture that is missing
                shapes.add(path := corrected_shapes(out, cells["folder"]))
                return path.name
        return ""

    listing = Listing(shapes_of)
    try:
        written = _write(folder / "data", listing.files(rows()))
    except (KeyError, ValueError) as error:
        words = f"another program changed {formats.TABLE}: run 'retivas analyze' again, which keeps a copy"
        raise UsageError(words) from error
    about = {
        "release": run["retivas_version"],
        "key": run["key"],
        "methods": methods_paragraph(run, counts),
        "settings": _settings(run),
        "tablesOnly": run["settings"]["tables_only"],
        "strays": {"count": len(strays), "first": sorted(strays)[:_STRAYS_NAMED]},
    }
    written |= _write(folder / "data", [listing.run_file(about)]) | shapes
    written |= _write(folder, shell_files(methods=about["methods"]).items())
    for part in (folder, folder / "data"):
        own_files.remove_others(part, written)
    return folder / "index.html"


def write_page(target: Path, rows: Iterable[Cells], about: Mapping[str, Any]) -> Path:
    """Write the same page for other rows into the folder `target`, and give its path. It reads nothing of a run."""
    own_files.remove_others(target / "data", _write(target / "data", data_files(rows, about)))
    _write(target, shell_files().items())
    return target / "index.html"


def _write(folder: Path, files: Iterable[tuple[str, str]]) -> set[Path]:
    return {own_files.write(folder / name, text) for name, text in files}


def _settings(run: dict[str, Any]) -> dict[str, object]:
    settings, model = run["settings"], run["model"]
    return {
        "retivas": run["retivas_version"],
        "Model": model["name"],
        "Recipe": model["recipe"],
        "SHA-256": model["sha256"],
        "Artery or vein": f"by {settings['av']}",
        "Microns per pixel": settings["microns_per_pixel"] or "not set for the run",
        "Pictures": "not written" if settings["tables_only"] else "written",
    }

"""Writing OUT/report/: the page, and the data files that it loads as it needs them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from retivas.cohort.results import Run
from retivas.errors import InputError, UsageError
from retivas.review.report import own_files
from retivas.review.report.corrected_shapes import corrected_shapes
from retivas.review.report.counts import Counts
from retivas.review.report.listing import Cells, Listing, data_files
from retivas.review.report.methods import methods_paragraph
from retivas.review.report.over_time import Changes, study_of
from retivas.review.report.shell import shell_files
from retivas.store import formats

_OLD_SHAPES = 200
"""Release 0.5.0 stored no shapes. They are made for this many of its rows; from disk, the rest show overlay.jpg."""
_STRAYS_NAMED = 20
_STUDY = "summary/summary.json"


def write_report(out: str | Path) -> Path:
    """Write the page that shows a run, with its changes and its study if those are current.

    Args:
        out: The output folder of `retivas analyze` or `analyze_cohort`. A run that is unfinished is shown as such.

    Returns:
        The path of the page, report/index.html in that folder. It opens from disk.

    >>> import tempfile, retivas, skimage.data, skimage.io
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     skimage.io.imsave(f"{folder}/eye.jpg", skimage.data.retina()[::3, ::3])
    ...     _ = retivas.analyze_cohort(f"{folder}/eye.jpg", out=f"{folder}/out", workers=1)
    ...     write_report(f"{folder}/out").name
    'index.html'
    """
    out = Path(out)
    # The stamps are read first, so that an edit which comes while the rows are read outdates the page.
    stamps = {name: own_files.read_script(out / name) for name in formats.STAMPS}
    run, folder = Run(out, unfinished=True), out / formats.REPORT
    own_files.require_ours(folder / "index.html")
    counts, written = Counts(run.carried), set[Path]()

    def shapes_of(cells: Cells) -> str:
        old = run.about["retivas_version"] == "0.5.0" and counts.analysed <= _OLD_SHAPES
        if (cells["corrected"] == "true" or old) and (out / cells["folder"] / formats.GRAPH).is_file():
            with suppress(InputError):  # the page names a picture that is missing
                written.add(path := corrected_shapes(out, cells["folder"]))
                return path.name
        return ""

    listing = Listing(shapes_of)
    written |= _write(folder / "data", listing.files(counts.counting(run)))
    changes = None
    if run.is_current(formats.CHANGES):
        from retivas.study.change import read_eyes

        with suppress(UsageError):  # a copy of the folder may lack what `compare` kept; the page says to run that again
            written |= _write(folder / "data", (found := Changes(listing)).files(read_eyes(run)))
            changes = found.about
    strays, methods = run.strays(), methods_paragraph(run.about, counts) if run.finished else ""
    about = {
        "release": run.about["retivas_version"],
        "state": run.state,
        "stamps": stamps,
        "unfinished": None if run.finished else run.total,
        "methods": methods,
        "settings": _settings(run.about),
        "tablesOnly": run.about["settings"]["tables_only"],
        "strays": {"count": len(strays), "first": sorted(strays)[:_STRAYS_NAMED]},
        "changes": changes,
        "study": study_of(out, _STUDY) if run.is_current(_STUDY) else None,
    }
    written |= _write(folder / "data", [listing.run_file(about)])
    written |= _write(folder, shell_files(methods=methods).items())
    own_files.remove_others(folder, written)
    return folder / "index.html"


def write_page(target: Path, rows: Iterable[Cells], about: Mapping[str, Any]) -> Path:
    """Write the same page for other rows into the folder `target`, and give its path. It reads nothing of a run."""
    own_files.remove_others(
        target, _write(target / "data", data_files(rows, about)) | _write(target, shell_files().items())
    )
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
        "Protocol": settings.get("protocol", "default"),
        "Microns per pixel": settings["microns_per_pixel"] or "not set for the run",
        "Pictures": "not written" if settings["tables_only"] else "written",
    }

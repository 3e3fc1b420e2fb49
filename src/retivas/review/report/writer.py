"""Writing OUT/report/. The table is streamed into small data files, which the page loads as it needs them."""

import itertools
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from retivas.cohort.output import read_run
from retivas.corrections.log import logged_folders
from retivas.errors import UsageError
from retivas.review.report import signed
from retivas.review.report.corrected_pictures import corrected_pictures
from retivas.review.report.index import index_entry
from retivas.review.report.methods import facts_of, methods_paragraph
from retivas.store.table import CSV, DICTIONARY, read_rows

_HERE = Path(__file__).parent
_SCRIPTS = ("rows.js", "summary.js", "gallery.js", "viewer.js", "eye.js", "page.js")
_ROWS_PER_FILE, _ROWS_PER_INDEX = 200, 20_000
_JSON = json.JSONDecoder()
_COUNTS = {
    "all": "images",
    "ok": "measured",
    "ungradable": "ungradable",
    "failed": "failed",
    "corrected": "corrected",
    "accepted": "accepted",
    "rejected": "rejected",
}


def write_report(out: Path) -> Path:
    """Write the report of the run in `out`, and give the path of its page."""
    run, page = read_run(out), out / "report" / "index.html"
    if run is None:
        raise UsageError(f"{out} is not an output folder of 'retivas analyze'")
    signed.require_ours(page)
    data = _Data(out)
    try:
        data.write()
    except (KeyError, ValueError) as error:
        raise UsageError(f"another program changed {CSV}: run 'retivas analyze' again, which keeps a copy") from error
    for name in ("report.css", *_SCRIPTS):
        signed.write(page.with_name(name), (_HERE / "static" / name).read_text(encoding="utf-8"))
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE / "templates"), autoescape=True)
    html = templates.get_template("report.html").render(
        counts=[(name, label, data.counts[name]) for name, label in _COUNTS.items()],
        strays=sorted(data.strays),
        methods=methods_paragraph(run, data.counts),
        settings=_settings(run),
        scripts=_SCRIPTS,
        run={
            "stamp": f"{zlib.crc32(run['key'].encode(), data.checksum):08x}",
            "columns": data.columns,
            "dictionary": {column.pop("name"): column for column in read_rows(out, DICTIONARY)},
            "rowsPerFile": _ROWS_PER_FILE,
            "indexColumns": data.index_columns,
            "indexes": data.indexes,
        },
    )
    signed.write(page, html)
    signed.remove_others(data.folder, data.written)
    return page


class _Data:
    """One pass over results.csv: every cell goes to `rows-N.js`, and each row's index entry to `index-N.js`."""

    def __init__(self, out: Path) -> None:
        self.out, self.folder = out, out / "report" / "data"
        self.counts = Counter[str]()
        self.strays = logged_folders(out)
        """The folders with corrections that no row so far has claimed."""
        self.columns: list[str] = []
        self.index_columns: list[str] = []
        self.indexes: list[str] = []
        self.written: set[Path] = set()
        self.checksum = 0
        """Of the data files. It ends their addresses, so that a browser's cache never mixes two reports."""

    def write(self) -> None:
        entries = self._entries()
        while part := list(itertools.islice(entries, _ROWS_PER_INDEX)):
            self.indexes.append(f"index-{len(self.indexes)}.js")
            self._write(self.indexes[-1], part)

    def _entries(self) -> Iterator[list[Any]]:
        rows = read_rows(self.out)
        for number in itertools.count():
            if not (part := list(itertools.islice(rows, _ROWS_PER_FILE))):
                return
            self.columns = self.columns or list(part[0])
            self._write(f"rows-{number}.js", [list(cells.values()) for cells in part])
            yield from map(self._entry, part)

    def _entry(self, cells: dict[str, str]) -> list[Any]:
        folder = cells["folder"]
        entry = {"id": cells["id"], "folder": folder, "pictures": "", **index_entry(cells)}
        self.counts.update(facts_of(cells, entry, _given(self.out, folder)))
        if folder in self.strays:
            self.strays.remove(folder)
            if entry["corrected"] and (self.out / folder / "graph.npz").is_file():
                self.written.add(pictures := corrected_pictures(self.out, folder))
                entry["pictures"] = pictures.name
        self.index_columns = self.index_columns or list(entry)
        return list(entry.values())

    def _write(self, name: str, content: list[list[Any]]) -> None:
        script = signed.as_script(content)
        self.checksum = zlib.crc32(script.encode(), self.checksum)
        self.written.add(signed.write(self.folder / name, script))


def _given(out: Path, folder: str) -> list[str]:
    """The stages whose results a manifest supplied."""
    try:
        text = (out / f"{folder}/result.json").read_text(encoding="utf-8")
    except OSError:  # a failed image, or a table that was copied without its folders
        return []
    # Parsing the whole file would cost as much as the rest of the report.
    return list(_JSON.raw_decode(text.partition('"given":')[2].lstrip())[0])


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

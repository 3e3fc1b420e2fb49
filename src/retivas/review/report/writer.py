"""Writing OUT/report/. The table is streamed into small data files, which the page loads as it needs them."""

import html
import itertools
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any

from retivas.core.flags import Flag
from retivas.corrections.log import logged_folders
from retivas.errors import InputError, UsageError
from retivas.review.report import signed
from retivas.review.report.census import Census
from retivas.review.report.corrected_shapes import corrected_shapes
from retivas.review.report.index import NUMBERS, STATE, index_entry
from retivas.review.report.methods import methods_paragraph, run_of
from retivas.store import derived, formats
from retivas.store.migrations import current_row, is_current_row
from retivas.store.table import read_rows

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = (
    *("dom", "rows", "address", "drawing", "extension", "viewer", "gestures"),
    *("summary", "gallery", "values", "eye", "page"),
)
_ROWS_PER_FILE, _ROWS_PER_INDEX = 200, 20_000
_OLD_SHAPES = 200
"""Release 0.5.0 stored no shapes. They are made for this many of its rows; from disk, the rest show overlay.jpg."""
_STRAYS_NAMED = 20


def write_report(out: str | Path) -> Path:
    """Write the report of the run in the output folder `out`, and give the path of its page."""
    out = Path(out)
    run, page = run_of(out), out / formats.REPORT / "index.html"
    signed.require_ours(page)
    data = _Data(out)
    try:
        data.write()
    except (KeyError, ValueError) as error:
        words = f"another program changed {formats.TABLE}: run 'retivas analyze' again, which keeps a copy"
        raise UsageError(words) from error
    for name in ("report.css", *(f"{script}.js" for script in _SCRIPTS)):
        signed.write(page.with_name(name), (_STATIC / name).read_text(encoding="utf-8"))
    # This ends the address of every file, so that a browser's cache never mixes two reports.
    stamp = f"{zlib.crc32(run['key'].encode(), data.checksum):08x}"
    changes = derived.is_current(out, formats.CHANGES) and (out / derived.CHANGES_PAGE).is_file()
    about = {
        "stamp": stamp,
        "columns": data.columns,
        "dictionary": {column.pop("name"): column for column in read_rows(out, formats.DICTIONARY)},
        "flags": {flag.value: flag.sentence for flag in Flag},
        "rowsPerFile": _ROWS_PER_FILE,
        "indexes": data.indexes,
        "numbers": NUMBERS,
        "settings": _settings(run),
        "byColour": run["settings"]["av"] != "network",
        "tablesOnly": run["settings"]["tables_only"],
        "strays": {"count": len(data.strays), "first": sorted(data.strays)[:_STRAYS_NAMED]},
        "changes": f"../{derived.CHANGES_PAGE}" if changes else None,
    }
    text = Template((_STATIC / "report.html").read_text(encoding="utf-8")).substitute(
        stamp=stamp,
        methods=html.escape(methods_paragraph(run, data.census), quote=False),
        run=json.dumps(about).replace("<", "\\u003c"),
        scripts="\n".join(f'<script src="{script}.js?{stamp}"></script>' for script in _SCRIPTS),
    )
    signed.write(page, text)
    signed.remove_others(data.folder, data.written)
    return page


class _Data:
    """One pass over results.csv: every cell goes to `rows-N.js`, and each row's index entry to `index-N.js`."""

    def __init__(self, out: Path) -> None:
        self.out, self.folder = out, out / formats.REPORT / "data"
        self.census = Census(out)
        self.strays = logged_folders(out)
        """The folders with corrections that no row so far has claimed."""
        self.columns: list[str] = []
        self.indexes: list[str] = []
        self.written: set[Path] = set()
        self.checksum = 0
        self._states: dict[tuple[Any, ...], int] = {}

    def write(self) -> None:
        entries = self._entries()
        while part := list(itertools.islice(entries, _ROWS_PER_INDEX)):
            self.indexes.append(f"index-{len(self.indexes)}.js")
            states = [dict(zip(STATE, state, strict=True)) for state in self._states]
            self._write(self.indexes[-1], {"states": states, "rows": part})
            self._states.clear()

    def _entries(self) -> Iterator[list[Any]]:
        rows = read_rows(self.out)
        for number in itertools.count():
            if not (part := list(itertools.islice(rows, _ROWS_PER_FILE))):
                return
            self.columns = self.columns or list(part[0])
            self._write(f"rows-{number}.js", [_packed(list(cells.values())) for cells in part])
            yield from map(self._entry, part)

    def _entry(self, cells: dict[str, str]) -> list[Any]:
        """The id, folder, file of shapes if that is not the folder's own, reason, number of the state, and numbers."""
        folder, shapes, old = cells["folder"], "", not is_current_row(cells)
        self.census.add(cells := current_row(cells) if old else cells)
        entry = index_entry(cells)
        self.strays.discard(folder)
        wanted = entry["corrected"] or (old and self.census.analysed <= _OLD_SHAPES)
        if wanted and entry["status"] != "failed" and (self.out / folder / formats.GRAPH).is_file():
            with suppress(InputError):  # the page names a picture that is missing
                self.written.add(path := corrected_shapes(self.out, folder))
                shapes = path.name
        state = self._states.setdefault(tuple(entry[name] for name in STATE), len(self._states))
        return [cells["id"], folder, shapes, entry["reason"], state, *(entry[name] for name in NUMBERS)]

    def _write(self, name: str, content: object) -> None:
        script = signed.as_script(content)
        self.checksum = zlib.crc32(script.encode(), self.checksum)
        self.written.add(signed.write(self.folder / name, script))


def _packed(cells: list[str]) -> str | list[str]:
    """The cells joined by bars, which is a third smaller than a list, unless one of them holds a bar."""
    joined = "|".join(cells)
    return joined if joined.count("|") == len(cells) - 1 else cells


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

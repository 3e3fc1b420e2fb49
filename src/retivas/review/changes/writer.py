"""Writing OUT/report/changes/. The pairs are streamed into small data files, which the page loads as it needs them."""

import itertools
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from retivas.errors import UsageError
from retivas.review.report import own_files
from retivas.store import derived
from retivas.store.formats import CHANGES
from retivas.store.table import read_rows
from retivas.study.pairs import read_record

_STATIC = Path(__file__).with_name("static")
_PAIRS_PER_FILE, _PAIRS_PER_INDEX = 25, 10_000
_INDEXED = ("follow_up", "baseline", "subject", "eye", "status", "crae_change_pct", "crve_change_pct")
_SHOWN = ("vessel", "class", "baseline_width_px", "width_change_pct", "width_change_pct_sd", "share_of_calibre")


def write_changes_page(out: str | Path) -> Path:
    """Write the page that shows each pair of changes.csv, and give its path."""
    out = Path(out)
    if not derived.is_current(out, CHANGES):
        raise UsageError(f"{out} has no current {CHANGES}: run 'retivas compare'")
    page, index = out / derived.CHANGES_PAGE, out / derived.CHANGES_INDEX
    data, written, checksum = page.with_name("data"), set(), 0

    def write(name: str, content: list[Any]) -> None:
        nonlocal checksum
        script = own_files.as_script(content)
        checksum = zlib.crc32(script.encode(), checksum)
        written.add(own_files.write(data / name, script))

    def entries() -> Iterator[list[Any]]:
        for number, pairs in enumerate(_batches(_pairs(out), _PAIRS_PER_FILE)):
            write(f"pairs-{number}.js", pairs)
            yield from ([pair["row"].get(name) for name in _INDEXED] for pair in pairs)

    for source in _STATIC.iterdir():
        own_files.write(page.with_name(source.name), source.read_text(encoding="utf-8"))
    indexes = 0
    for indexes, part in enumerate(_batches(entries(), _PAIRS_PER_INDEX), 1):
        write(f"index-{indexes - 1}.js", part)
    # The checksum ends each data file's address, so that a browser's cache never mixes two comparisons.
    about = {"stamp": checksum, "indexes": indexes, "pairsPerFile": _PAIRS_PER_FILE}
    own_files.write(index, own_files.as_script(about | {"indexed": _INDEXED, "vesselColumns": _SHOWN}))
    own_files.remove_others(data, written)
    if not derived.is_current(out, CHANGES):  # a correction came meanwhile
        index.unlink(missing_ok=True)
    return page


def _pairs(out: Path) -> Iterator[dict[str, Any]]:
    for row in read_rows(out, CHANGES):
        if (record := read_record(out, row.get("follow_up", ""))) is None:
            raise UsageError(f"{CHANGES} lists a pair that was not kept: run 'retivas compare' again")
        yield record | {"vessels": [[vessel[name] for name in _SHOWN] for vessel in record["vessels"]]}


def _batches(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(itertools.islice(items, size)), [])

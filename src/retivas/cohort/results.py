"""A run's true rows: the stored results with their corrections. Every table, page and DataFrame is made from these."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from retivas.core.columns import COLUMNS, data_dictionary
from retivas.core.flags import Flag
from retivas.corrections import corrected_values
from retivas.corrections.alike import read_alike
from retivas.corrections.following import is_settled
from retivas.errors import InputError, UsageError
from retivas.store import derived, formats, migrations, records, runs
from retivas.store.formats import RESULT
from retivas.store.locks import lock
from retivas.store.roster import AGAIN, Listed
from retivas.store.table import as_text, read_rows, write_csv

Row = dict[str, str]


class Run:
    """The run in the output folder `out`, as it is when this is made.

    Raises `UsageError` with the cause if it is damaged, or if it is unfinished. With `unfinished`, such a run is
    opened all the same, and gives the rows that are finished so far.
    """

    def __init__(self, out: str | Path, *, unfinished: bool = False) -> None:
        self.out = Path(out)
        self.about, self.roster, self._records = runs.open_run(self.out)
        self.finished = self.roster.path.name == formats.ROSTER
        if not (self.finished or unfinished):
            raise runs.unfinished(self.out)
        self.carried, self.total = self.roster.carried, self.roster.total
        self.columns = [*COLUMNS, *self.carried]
        self.sources = derived.sources(self.out, self.roster.digest)
        self.state = self.sources.digest()
        """A digest of the results and corrections."""
        self._checked = False

    def rows(self, corrected: bool = True) -> Iterator[Row]:
        """Give each row by id, with every cell as text. Raises `UsageError` if a result is not the run's own."""
        return (row for row, _ in self.results(corrected))

    def results(self, corrected: bool = True) -> Iterator[tuple[Row, dict[str, Any]]]:
        """Give each row with the content of its result.json, which is empty if it failed."""
        if corrected:
            self.require_settled()
        for listed in self.roster:
            if found := self.read(listed, corrected):
                yield found
        self._checked = True

    def read(self, listed: Listed, corrected: bool = True) -> tuple[Row, dict[str, Any]] | None:
        """Give one photograph's row and result, or None if an unfinished run has not reached it."""
        try:
            result = migrations.current_result(json.loads(self._stored(listed))) if listed.folder else {}
            values = listed.failure or result["values"]
            if corrected and listed.folder in self.edited:
                values = corrected_values(self.out, listed.folder) or values
        except InputError as error:
            if self.finished:
                raise UsageError(str(error)) from error
            return None
        row = {name: as_text(values.get(name)) for name in COLUMNS}
        row.update(zip(self.carried, listed.carried or [""] * len(self.carried), strict=True))
        row["id"], row["folder"] = listed.id, listed.folder
        if listed.duplicate:
            row["flags"] = ";".join(filter(None, [row["flags"], Flag.DUPLICATE]))
            row["notes"] = "; ".join(filter(None, [Flag.DUPLICATE.sentence, row["notes"]]))
        return row, result

    def require_settled(self) -> None:
        """Refuse corrections that lie under another id than their photograph has, as after restoring a backup."""
        if self.finished and not is_settled(self.out, self.roster):
            raise UsageError(f"the corrections in {self.out} have yet to follow their photographs to new ids: {AGAIN}")

    def folders(self) -> dict[str, str]:
        """Give the id of each analysed photograph, by its folder."""
        return {listed.folder: listed.id for listed in self.roster if listed.folder}

    @cached_property
    def edited(self) -> set[str]:
        """The folders that have corrections, or are offered some."""
        return self._logged | read_alike(self.out).offers.keys()

    def strays(self) -> set[str]:
        """Give the folders of corrections that no row has."""
        return self._logged.difference(listed.folder for listed in self.roster)

    def dictionary(self) -> list[Row]:
        """Give the rows of data_dictionary.csv."""
        ours = data_dictionary()
        theirs = dict.fromkeys(ours[0], "") | {"unit": "text", "definition": "From the manifest"}
        return [*ours, *(theirs | {"name": name} for name in self.carried)]

    def is_current(self, name: str) -> bool:
        """Say whether a file below `out` is as retivas made it from these results and corrections."""
        held = (self.state, self.sources.digest(second=True))
        if not (self.finished and derived.made_from(self.out, name, self._records) in held):
            return False
        try:
            for listed in () if self._checked else self.roster:
                if listed.folder:
                    self._stored(listed)
        except records.Damaged as error:
            raise UsageError(str(error)) from error
        self._checked = True
        return True

    def require_current(self, name: str, command: str) -> Path:
        """Give the path of a file that is current, or else say that `retivas <command>` makes it."""
        if not self.is_current(name):
            raise UsageError(f"{self.out} has no current {name}: run 'retivas {command}'")
        return self.out / name

    def table(self, name: str) -> Iterator[Row]:
        """Give the rows of one of the run's CSV files. Raises `UsageError` unless it is current."""
        if name in (formats.TABLE, formats.DICTIONARY):
            return self.rows() if name == formats.TABLE else iter(self.dictionary())
        if name == formats.REGIONS and self.about["settings"]["regions"]:
            from retivas.cohort.table import region_rows

            return region_rows(self)
        summarized = name == formats.PEOPLE or name.startswith("summary/")
        self.require_current(
            name, {formats.REGIONS: "analyze --regions"}.get(name, "summarize" if summarized else "compare")
        )
        return read_rows(self.out, name)

    def write_rows(self, name: str, rows: Iterable[Iterable[object]], *, second: bool = False) -> None:
        """Write a CSV file, header first, as made from this run. `second` says that second gradings entered it."""
        with self._writing(name, second) as path:
            write_csv(path, rows)

    def write_bytes(self, name: str, content: bytes, *, second: bool = False) -> None:
        """Write any other file as made from this run."""
        with self._writing(name, second) as path:
            path.write_bytes(content)

    @contextmanager
    def _writing(self, name: str, second: bool) -> Iterator[Path]:
        if (self.out / name).exists() and not derived.is_ours(self.out, name):
            raise UsageError(f"{self.out} holds {name}, which retivas did not write: move that file away")
        with lock(self.out, "table", wait=True):
            if derived.made_from(self.out, name) is None:  # somebody has edited it
                derived.move_to_earlier(self.out, [name])
            with derived.writing(self.out, name, self.sources.digest(second)) as path:
                yield path

    @property
    def _logged(self) -> set[str]:
        logs = (path.rpartition("/") for path in self.sources.logs)
        return {folder for folder, _, name in logs if name == formats.CORRECTION}

    def _stored(self, listed: Listed) -> bytes:
        folder, checksum = self.out / listed.folder, listed.proof
        if isinstance(checksum, str) and (record := records.read_record(folder)) and record.terms == checksum:
            checksum = record.files[RESULT][1]
        try:
            if zlib.crc32(content := (folder / RESULT).read_bytes()) == checksum:
                return content
        except OSError:
            pass
        raise records.Damaged(folder, RESULT)

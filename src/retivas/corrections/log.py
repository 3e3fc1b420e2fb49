"""The file of one image's edits. An edit that is undone stays, with the time of that too.

An edit records the identity of the pixels that it was made on, and applies to no others.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from retivas.core.flags import Flag, Note
from retivas.corrections.alike import read_alike
from retivas.corrections.edits import require_sound
from retivas.errors import FileInUse, InputError
from retivas.images.identities import is_identity, looks_the_same
from retivas.io.atomic import write_atomically
from retivas.store import derived, formats, runs
from retivas.store.formats import CORRECTION, CORRECTION_FORMAT, CORRECTIONS, RESULT, STATE, require_known
from retivas.store.locks import lock
from retivas.store.result import read_result
from retivas.store.roster import read_roster
from retivas.store.run_migrations import earlier_correction
from retivas.version import __version__

Edit = dict[str, Any]
_STAMPED = ("time", "grader", "photograph", "fingerprint", "frame", "undone", "undone_by", "agreed", "agreed_by")


class Log:
    """The edits of the image in `folder` of the output folder `out`. Each change is on disk before it returns.

    `grader` is stored with each change. With `second`, that grader has a log of their own, which results.csv ignores.
    """

    def __init__(self, out: str | Path, folder: str, grader: str = "", second: bool = False) -> None:
        if second and not grader:
            raise InputError("a second grading needs the grader's name")
        self.out, self.folder, self.grader, self.second = Path(out), folder, grader, second
        name = f"{formats.SECOND}{hashlib.sha256(grader.encode()).hexdigest()[:12]}.json" if second else CORRECTION
        self.path = self.out / CORRECTIONS / folder / name

    @cached_property
    def result(self) -> dict[str, Any]:
        """The content of the image's result.json, when it was first asked for."""
        return read_result(self.out / self.folder)

    def edits(self) -> list[Edit]:
        """Give every edit in order, those that were undone or do not apply too."""
        return read_log(self.path)

    def standing(self) -> tuple[list[Edit], list[Note]]:
        """Give the edits that apply, and notes on those that were made on other pixels and wait."""
        edits = self.edits()
        ours = [edit for edit in edits if self._made_here(edit)]
        offered = self.offered()
        answered = {edit["time"] for edit in (*ours, *offered)}
        other = [edit for edit in edits if "undone" not in edit and edit["time"] not in answered]
        causes = {"the photograph has changed": len(other), "made on a photograph that looks the same": len(offered)}
        notes = [
            Note(Flag.CORRECTION_WAITING, f"{count} correction{'s' * (count > 1)} kept but not applied: {why}")
            for why, count in causes.items()
            if count
        ]
        return [edit for edit in ours if "undone" not in edit], notes

    def offered(self) -> list[Edit]:
        """Give the edits that may be this photograph's, and that apply only if a person agrees."""
        if (photograph := self.result["provenance"].get("photograph")) is None:
            return []
        edits = self.edits()
        answered = {edit["time"] for edit in edits if self._made_here(edit)}
        for folder in read_alike(self.out).offers.get(self.folder, ()):
            with suppress(InputError):  # the run has named a log that is damaged
                edits += read_log(self.out / CORRECTIONS / folder / self.path.name)
        open_ = (edit for edit in edits if "undone" not in edit and "photograph" in edit)
        return [e for e in open_ if e["time"] not in answered and looks_the_same(e["photograph"], photograph)]

    def add(self, edit: Edit) -> None:
        """Store an edit, with the time, the grader and the photograph."""
        edit = {"time": now(), **self._stamp(), **{name: edit[name] for name in edit if name not in _STAMPED}}
        with self._changing() as edits:
            edits.append(edit | self._by("grader"))

    def undo(self) -> Edit | None:
        """Take back the last edit that stands, and give it as it was."""
        with self._changing() as edits:
            for number, edit in reversed(list(enumerate(edits))):
                if "undone" not in edit and self._made_here(edit):
                    edits[number] = edit | {"undone": now()} | self._by("undone_by")
                    return edit
        return None

    def answer(self, agree: bool) -> None:
        """Take the offered edits as this photograph's, or decline them. Its own edits stay the last word."""
        word = "agreed" if agree else "undone"
        with self._changing() as edits:
            edits[:0] = [edit | self._stamp() | {word: now()} | self._by(f"{word}_by") for edit in self.offered()]

    @property
    def sources(self) -> str:
        """A digest of all that the corrected analysis depends on."""
        place, offers = self.out / self.folder, read_alike(self.out).offers.get(self.folder, ())
        digest = hashlib.sha256(f"{__version__} {self.folder} {(place / formats.GRAPH).is_file()}".encode())
        for path in (place / RESULT, self.path, *(self.out / CORRECTIONS / other / self.path.name for other in offers)):
            digest.update(path.read_bytes() if path.is_file() else b"-")
        return digest.hexdigest()[:24]

    def remember(self, made: dict[str, Any], name: str = "row", sources: str = "") -> None:
        """Keep what the edits have just made, so that it need not be measured again while they stand."""
        with suppress(OSError):  # the folder may be read-only
            self._memo(name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._memo(name), json.dumps({sources or self.sources: made}).encode(), durable=False)

    def recall(self, name: str = "row") -> dict[str, Any] | None:
        """Give what was remembered for the result and edits as they are now."""
        try:
            return dict(json.loads(self._memo(name).read_bytes())[self.sources])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def earlier_row(self) -> dict[str, Any] | None:
        """Give the values that an earlier release stored for these very edits. They stand until the next edit."""
        return None if self.second else earlier_correction(self.out, self.folder)

    def _memo(self, name: str) -> Path:
        code = hashlib.sha256(f"{self.folder} {self.path.name}".encode()).hexdigest()
        return self.out / STATE / "corrected" / code[:2] / f"{code[2:24]}-{name}.json"

    def _by(self, key: str) -> dict[str, str]:
        return {key: self.grader} if self.grader else {}

    def _stamp(self, result: dict[str, Any] | None = None) -> Edit:
        """A result of release 0.5.0 has no identity. `upgrade` finds it later, from the fingerprint and frame."""
        result = result or self.result
        if "photograph" in (provenance := result["provenance"]):
            return {"photograph": provenance["photograph"]}
        return {"fingerprint": provenance["fingerprint"], "frame": result["frame"]}

    def _made_here(self, edit: Edit) -> bool:
        if "photograph" in (stamp := self._stamp()):
            return "photograph" in edit and edit["photograph"]["digest"] == stamp["photograph"]["digest"]
        return edit.get("fingerprint") == stamp["fingerprint"]

    @contextmanager
    def _changing(self) -> Iterator[list[Edit]]:
        runs.upgrade(self.out)
        with lock(self.out, "corrections", wait=True):
            if (
                not _is_listed(self.out, self.folder)
                or self._stamp(read_result(self.out / self.folder)) != self._stamp()
            ):
                raise InputError("'retivas analyze' has since given this photograph another id, or left it out: reload")
            edits = list(before := self.edits())
            yield edits
            if edits == before:
                return
            write_log(self.out, self.path, edits)
        with suppress(FileInUse):  # it is refused by whoever reads it, and moved by the next command
            derived.outdate(
                self.out, derived.sources(self.out, runs.open_run(self.out)[1].digest) if self.second else None
            )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def read_log(path: Path) -> list[Edit]:
    """Give the edits in a file, or none if there is no such file. Raises `InputError` if it is damaged."""
    if not path.is_file():
        return []
    try:
        content = json.loads(path.read_bytes())
        require_known(content["format"], CORRECTION_FORMAT, f"the correction of {path.parent.name}")
        edits: list[Edit] = content["edits"]
        for edit in edits:
            require_sound(edit)
            datetime.fromisoformat(edit["time"])
            if not (is_identity(edit["photograph"]) if "photograph" in edit else _has_fingerprint(edit)):
                raise ValueError("an edit does not say which photograph it was made on")
    except (OSError, ValueError, KeyError, TypeError) as error:
        place = "/".join(path.parts[-5:])
        raise InputError(
            f"{place} is damaged: restore it from a backup, or delete it", Flag.DAMAGED_CORRECTION
        ) from error
    return edits


def write_log(out: Path, path: Path, edits: list[Edit]) -> None:
    """Replace a log. The caller holds the lock of the corrections."""
    derived.stamp(out, formats.STAMPS[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    content = {"format": CORRECTION_FORMAT, "retivas_version": __version__, "edits": edits}
    write_atomically(path, json.dumps(content, allow_nan=False, separators=(",", ":")).encode())


def logged_folders(out: Path, name: str = CORRECTION) -> set[str]:
    """Give the image folders that have a log."""
    return {folder for folder, _, file in (path.rpartition("/") for path in derived.log_files(out)) if file == name}


def _has_fingerprint(edit: Edit) -> bool:
    int(edit["fingerprint"], 16)
    return {"source_shape", "top", "left", "side", "size", "mirrored"} <= set(edit["frame"])


def _is_listed(out: Path, folder: str) -> bool:
    for path in (out / formats.UNFINISHED, out / formats.ROSTER):
        with suppress(FileNotFoundError):
            status = path.stat()
            return folder in _folders(path, status.st_ino, status.st_size, status.st_mtime_ns)
    return True  # a folder of `analysis_files` alone


@lru_cache(1)
def _folders(path: Path, *version: int) -> frozenset[str]:
    return frozenset(listed.folder for listed in read_roster(path))

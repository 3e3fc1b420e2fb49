"""What passes between the coordinator and a worker."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from retivas.core.choices import AvMethod, Protocol
from retivas.core.flags import Flag
from retivas.store.formats import IMAGES


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of the table to be. Its `repr` is the id alone, as schedulers log their tasks' arguments."""

    id: str
    files: dict[str, str] = field(repr=False)
    """Absolute paths of the `photograph` and any masks, by the name that `analyze` gives each."""
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    """The other arguments of `analyze` that a manifest gave."""
    carried: str = field(default="[]", repr=False)
    """The manifest's other cells, as a JSON list: a tenth of the memory of a string for each."""

    @property
    def folder(self) -> str:
        """Relative to OUT. The id in plain letters, and a hash that keeps ids apart where case is ignored."""
        plain = unicodedata.normalize("NFKD", self.id).encode("ascii", "ignore").decode()
        name = re.sub(r"[^A-Za-z0-9-]+", "_", plain)[-60:].strip("_-") or "image"
        code = hashlib.sha256(self.id.encode()).hexdigest()
        return f"{IMAGES}/{code[:2]}/{name}-{code[2:14]}"


@dataclass(frozen=True)
class Settings:
    model: str
    av: AvMethod
    microns_per_pixel: float | Literal["disc"] | None
    pictures: bool
    probability: bool
    method: str
    """A digest of the software and models. Only results that share it may share a table."""
    regions: bool = False
    protocol: Protocol = "default"


MEASURING = ("microns_per_pixel", "axial_length_mm", "refraction_d", "protocol")
"""The options that change how the vessels are measured, but not which are found."""


@dataclass(frozen=True)
class Job:
    entry: Entry
    settings: Settings = field(repr=False)
    out: Path = field(repr=False)
    stage: "Stage" = field(repr=False)
    analysed: bool = False
    """Whether its folder holds a whole analysis that differs only in the `MEASURING` options."""

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `analyze` other than files. A manifest's scale comes before the run's."""
        run = self.settings
        return {"av": run.av, "microns_per_pixel": run.microns_per_pixel, "protocol": run.protocol} | self.entry.options

    @property
    def terms(self) -> str:
        """A digest of all that decides the result but the files."""
        return digest([self.settings.method, self.options])

    def key(self, files: dict[str, Any]) -> str:
        """Give a digest of all that decides the vessels, from something that stands for each file's content."""
        options = {name: value for name, value in self.options.items() if name not in MEASURING}
        return digest([self.entry.id, self.settings.method, options, files])


Stage = Callable[[Job], dict[str, bytes]]
"""Makes the files of one image's folder, result.json among them. If the job is `analysed`, those that change."""


@dataclass(frozen=True, slots=True)
class Outcome:
    state: Literal["analysed", "replaced", "measured again", "reused", "failed"]
    checksum: int = 0
    """That of result.json."""
    pixels: str = ""
    """The digest of the photograph's identity."""
    graph: bool = False
    """Whether the vessels are stored, without which most corrections wait."""
    cause: str = ""
    flag: Flag = Flag.ANALYSIS_FAILED
    """The code of a failure."""


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]

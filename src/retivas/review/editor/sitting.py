"""Who is grading, which eyes they are shown under what names, and what is hidden from them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from retivas.errors import UsageError

_LONGEST_NAME = 80
_UNMASKED_CELLS = ("status", "verdict", "corrected")
_UNMASKED_OF_VESSEL = ("region", "label", "lines", "byHand", "chosen", "unused")


@dataclass(frozen=True)
class Sitting:
    """The options of `retivas review`."""

    grader: str = ""
    masked: bool = False
    second: int = 0
    """The size of the random sample that this grader works on apart, or 0 for the first grading of all eyes."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "grader", " ".join(self.grader.split()))
        if len(self.grader) > _LONGEST_NAME or not self.grader.isprintable():
            raise UsageError(f"a grader's name must be plain text of at most {_LONGEST_NAME} characters")
        if self.second and not self.grader:
            raise UsageError("a second grading needs the grader's name: add --grader NAME")

    @property
    def sees_report(self) -> bool:
        """Whether the page is the run's own report. Otherwise it is made for this sitting alone."""
        return not (self.masked or self.second)

    def eyes(self, ids: Mapping[str, str]) -> dict[str, tuple[str, str]]:
        """Give the id on the page and the true folder of each eye, by its folder on the page. `ids` is by true folder.

        Every second grader draws the same sample, and a larger sample holds a smaller one. Each grader has a masked
        order of their own, which is the same on every day.
        """
        folders = list(ids)
        if self.second:
            sample = set(_shuffled(folders, "sample")[: self.second])
            folders = [folder for folder in folders if folder in sample]
        if not self.masked:
            return {folder: (ids[folder], folder) for folder in folders}
        order = _shuffled(folders, f"order {self.grader}")
        return {f"eyes/{number}": (f"Eye {number}", folder) for number, folder in enumerate(order, 1)}

    def cells(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """Give those of a row's cells that the grader may see."""
        return {name: cells[name] for name in (_UNMASKED_CELLS if self.masked else cells)}

    def shapes(self, shapes: dict[str, Any]) -> dict[str, Any]:
        """Give an eye's drawing, which has no measured value if the grader is masked."""
        if not self.masked:
            return shapes
        measured = [{name: own[name] for name in _UNMASKED_OF_VESSEL} for own in shapes["measured"]]
        drawn = ("size", "field", "disc", "fovea", "labels", "segments", "setAside", "unseen")
        return {name: shapes[name] for name in drawn} | {"measured": measured}


def _shuffled(folders: Iterable[str], purpose: str) -> list[str]:
    return sorted(folders, key=lambda folder: hashlib.sha256(f"{purpose} {folder}".encode()).digest())

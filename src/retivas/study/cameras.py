"""Each camera's size of a pixel, estimated from the median of all its discs."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass

from retivas.core.types import DISC_MICRONS

SAME_PIXELS = 1.04


@dataclass(frozen=True)
class Camera:
    """The photographs that share a value of the manifest's `camera` column and a size of field."""

    name: str
    field_diameter_px: int
    photographs: int
    disc_diameter_px: float | None
    """The median."""

    @property
    def microns_per_pixel(self) -> float | None:
        return DISC_MICRONS / self.disc_diameter_px if self.disc_diameter_px else None


class Cameras:
    """Counts discs by their size, so that memory does not grow with the cohort."""

    def __init__(self) -> None:
        self._discs: dict[tuple[str, int], Counter[float | None]] = defaultdict(Counter)

    def add(self, name: str, field_diameter_px: float, disc_diameter_px: float | None) -> None:
        self._discs[name, round(field_diameter_px)][disc_diameter_px and round(disc_diameter_px, 1)] += 1

    def found(self) -> list[Camera]:
        """The commonest first. Each size of field takes in the rarer ones that differ from it by a few percent."""
        merged: dict[tuple[str, int], Counter[float | None]] = {}
        for (name, field), discs in sorted(self._discs.items(), key=lambda item: (-item[1].total(), item[0])):
            alike = (key for key in merged if key[0] == name and max(key[1], field) <= SAME_PIXELS * min(key[1], field))
            merged.setdefault(next(alike, (name, field)), Counter()).update(discs)
        cameras = [Camera(name, field, discs.total(), _median(discs)) for (name, field), discs in merged.items()]
        return sorted(cameras, key=lambda camera: -camera.photographs)


def _median(counts: Counter[float | None]) -> float | None:
    sizes = sorted(size for size in counts if size)
    running = list(itertools.accumulate(counts[size] for size in sizes))
    if not sizes:
        return None
    middles = (running[-1] - 1) // 2, running[-1] // 2
    return sum(next(size for size, upto in zip(sizes, running, strict=True) if upto > place) for place in middles) / 2

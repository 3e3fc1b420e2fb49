"""Which photographs come from one camera at one setting, going by the manifest and by the size of their fields."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

SAME_PIXELS = 1.02
"""The largest ratio between two fields' diameters, or two given scales, that still counts as one setting."""


class Camera(NamedTuple):
    """A value of the manifest's `camera` column, and a size of field."""

    name: str
    field_diameter_px: int

    def __str__(self) -> str:
        return f"{self.name or 'unnamed camera'} ({self.field_diameter_px} px)"


class Cameras:
    """A run's cameras. Show it every usable photograph, and then ask for the camera of any of them."""

    def __init__(self) -> None:
        self._seen = Counter[Camera]()

    def see(self, name: str, field_diameter_px: int) -> None:
        self._seen[Camera(name, field_diameter_px)] += 1

    def of(self, name: str, field_diameter_px: int) -> Camera:
        return self._merged[Camera(name, field_diameter_px)]

    @cached_property
    def photographs(self) -> Counter[Camera]:
        """How many photographs each camera took."""
        counts = Counter[Camera]()
        for seen, camera in self._merged.items():
            counts[camera] += self._seen[seen]
        return counts

    @cached_property
    def _merged(self) -> dict[Camera, Camera]:
        """Each camera takes in the rarer ones whose field is alike, if they have its name or none."""
        merged: dict[Camera, Camera] = {}
        named: dict[str, list[Camera]] = {"": []}
        for seen in sorted(self._seen, key=lambda camera: (not camera.name, -self._seen[camera], camera)):
            known = named.setdefault(seen.name.casefold(), [])
            alike = (camera for camera in known if same_size(camera.field_diameter_px, seen.field_diameter_px))
            merged[seen] = next(alike, seen)
            if merged[seen] is seen:
                for name in {"", seen.name.casefold()}:
                    named[name].append(seen)
        return merged


def same_size(*sizes: float) -> bool:
    """Whether fields' diameters, or scales, are those of one setting."""
    return not sizes or max(sizes) <= SAME_PIXELS * min(sizes)

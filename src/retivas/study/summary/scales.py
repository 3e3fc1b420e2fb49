"""Each camera's size of a pixel. Eyes that two cameras saw fix their ratio, and all their discs the common size."""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retivas.core.types import DISC_MICRONS
from retivas.errors import InputError
from retivas.study.cameras import Camera
from retivas.study.change.records import Subject, read_record
from retivas.study.subjects import Photo
from retivas.study.summary.people import given_scale, number

_ENOUGH_EYES, _MOST_REGISTRATIONS = 40, 240
"""For each two cameras, and in all."""
_BY_VESSELS, _BY_DISCS = (0.03, 0.03), (0.08, 0.09)
"""The error of a ratio of two scales: the part that no number of eyes removes, and the SD of one eye's part."""
_BEYOND_CHANCE = 2.5


@dataclass(frozen=True)
class CameraScale:
    """The photographs that share a value of the manifest's `camera` column and a size of field."""

    name: str
    field_diameter_px: int
    photographs: int
    disc_diameter_px: float | None
    """The median."""
    microns_per_pixel: float | None
    eyes_registered: int
    """The pairs of photographs that tie its scale to another camera's."""

    @property
    def camera(self) -> Camera:
        return Camera(self.name, self.field_diameter_px)


class Scales:
    """Counts discs by their size, so that memory does not grow with the cohort."""

    def __init__(self, out: Path) -> None:
        self.out, self._tried = out, 0
        self._discs: dict[Camera, Counter[float]] = defaultdict(Counter)
        self._zooms: dict[tuple[Camera, Camera], list[float]] = defaultdict(list)
        """The logarithms of the second camera's pixels for each of the first's."""
        self._given: dict[Camera, Counter[float]] = defaultdict(Counter)

    def add(self, subject: str, photos: list[Photo]) -> None:
        """Count a subject's discs, and register each eye's first photograph with its first on every other camera."""
        eyes: dict[str, dict[Camera, Photo]] = defaultdict(dict)
        for photo in photos:
            if photo.camera:
                eyes[photo["eye"]].setdefault(photo.camera, photo)
                if given := given_scale(photo.cells):
                    self._given[photo.camera][float(f"{given:.3g}")] += 1
                if disc := number(photo.cells, "disc_diameter_px"):
                    self._discs[photo.camera][round(disc * (number(photo.cells, "magnification") or 1), 1)] += 1
        for (camera, first), *later in (own.items() for own in eyes.values()):
            for other, photo in later:
                if len(self._zooms.get((camera, other), ())) < _ENOUGH_EYES and self._tried < _MOST_REGISTRATIONS:
                    self._tried += 1
                    if scale := self._scale(Subject(self.out, subject, photos), first, photo):
                        self._zooms[camera, other].append(math.log(scale))

    def found(self, photographs: Counter[Camera]) -> list[CameraScale]:
        """The commonest camera first."""
        zooms, scales = self._relative_zooms(), []
        for camera, count in photographs.most_common():
            group = next((group for group in zooms if camera in group), {camera: 1.0})
            discs = Counter[float]()
            for other, zoom in group.items():
                discs.update({size * group[camera] / zoom: n for size, n in self._discs[other].items()})
            disc, eyes = _median(discs), sum(len(found) for pair, found in self._zooms.items() if camera in pair)
            scales.append(CameraScale(*camera, count, _median(self._discs[camera]), disc and DISC_MICRONS / disc, eyes))
        return scales

    def contradicted(self, found: list[CameraScale]) -> list[CameraScale]:
        """The cameras whose given scale cannot be true if the commonest one's is, going by the scales in `found`."""
        ratios = {}
        for own in found:
            if own.microns_per_pixel and (given := _median(self._given[own.camera])):
                ratios[own] = math.log(given / own.microns_per_pixel)
        groups, wrong = self._relative_zooms(), []
        scaled = list(ratios)
        for first, own in itertools.product(scaled[:1], scaled[1:]):
            linked = any({first.camera, own.camera} <= group.keys() for group in groups)
            floor, sd = _BY_VESSELS if linked else _BY_DISCS
            discs = sum(1 / max(self._discs[each.camera].total(), 1) for each in (first, own))
            error = sd * math.sqrt(1 / own.eyes_registered if linked else discs)
            wrong += [own] * (abs(ratios[own] - ratios[first]) > floor + _BEYOND_CHANCE * error)
        return wrong

    def _relative_zooms(self) -> list[dict[Camera, float]]:
        """Each set of cameras that registrations link, with numbers in proportion to their pixels across one retina."""
        cameras = sorted({camera for pair in self._zooms for camera in pair})
        links = [(pair, zoom) for pair, found in self._zooms.items() for zoom in found]
        if not links:
            return []
        design = np.array(
            [[(camera == second) - (camera == first) for camera in cameras] for (first, second), _ in links]
        )
        zooms = np.exp(np.linalg.lstsq(design, [zoom for _, zoom in links])[0]).tolist()
        groups: list[set[Camera]] = []
        for pair in map(set, self._zooms):
            groups = [pair.union(*(group for group in groups if group & pair)), *(g for g in groups if not g & pair)]
        return [{camera: zooms[cameras.index(camera)] for camera in group} for group in groups]

    def _scale(self, subject: Subject, first: Photo, later: Photo) -> float | None:
        """The later photograph's pixels for each of the first's: what `compare` found, if that still holds."""
        if (record := read_record(self.out, subject.name)) and record["key"] and record["key"] == subject.key():
            for row in (visit["pair"]["row"] for eye in record["eyes"] for visit in eye["visits"] if visit["pair"]):
                if (row["baseline"], row["follow_up"]) == (first["id"], later["id"]):
                    return row.get("scale")  # type: ignore[no-any-return]
        from retivas.study.change.task import stored_findings
        from retivas.study.registration import register

        try:
            registration = register(stored_findings(self.out, first), stored_findings(self.out, later))
        except InputError:  # as after --tables-only
            return None
        return float(f"{registration.scale:.6g}") if registration else None


def _median(counts: Counter[float]) -> float | None:
    if not counts:
        return None
    sizes = sorted(counts)
    running = np.cumsum([counts[size] for size in sizes])
    return (
        sum(sizes[np.searchsorted(running, place, "right")] for place in ((running[-1] - 1) // 2, running[-1] // 2)) / 2
    )

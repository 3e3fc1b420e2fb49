"""The regions that measurements cover. A region is a value, and this is the one file that knows their shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Disc
from retivas.core.quantities import ZONES
from retivas.core.types import Findings

MIN_COVERAGE, FULL_COVERAGE = 0.5, 0.9
DISC_TO_FOVEA_MM = 4.76
"""The usual distance, which sizes the ETDRS grid when the size of a pixel is unknown."""

_SIDES = {"superior": 1j, "nasal": -1, "inferior": -1j, "temporal": 1}
"""Each side's direction in the macula's frame, whose real axis runs from the disc's centre through the fovea."""
_HEMIFIELDS = ("superior", "inferior")
_ETDRS: dict[str, tuple[float, float, complex]] = {
    "etdrs_centre": (0, 0.5, 0),
    **{f"etdrs_inner_{name}": (0.5, 1.5, side) for name, side in _SIDES.items()},
    **{f"etdrs_outer_{name}": (1.5, 3.0, side) for name, side in _SIDES.items()},
}
"""Inner and outer radius in millimetres from the fovea, and the quadrant's direction, or 0 for the whole circle."""
_STEEPEST_AXIS_DEG = 60


@dataclass(frozen=True, eq=False)
class Region:
    """A part of the retina."""

    title: str
    """What a sentence calls it."""
    contains: Callable[[np.ndarray], np.ndarray]
    """Says which of (N, 2) points, in the photograph's pixels, lie in the region."""
    area_px: float | None = None
    """Its whole area, in view or not. None for one that only the field bounds."""
    doubts: tuple[Note, ...] = ()
    """What its placing had to assume."""


def standard_regions(findings: Findings) -> dict[str, Region | Note]:
    """The regions of results.csv by name. One that cannot be placed is a note that says why."""
    disc = findings.landmarks.disc
    field = Region("the field", lambda points: np.ones(len(points), bool))
    return {"field": field, **{name: _zone(name, disc) if disc else Note(Flag.NO_DISC) for name in ZONES}}


def macular_regions(findings: Findings) -> dict[str, Region | Note]:
    """The hemifields and the ETDRS grid by name. Both turn with the axis from the disc's centre through the fovea."""
    macula = _macula(findings)
    if isinstance(macula, Note):
        return dict.fromkeys([*_HEMIFIELDS, *_ETDRS], macula)
    hemifields = {name: _hemifield(name, macula) for name in _HEMIFIELDS}
    return {**hemifields, **{name: _etdrs_field(name, macula) for name in _ETDRS}}


@dataclass(frozen=True)
class _Macula:
    """A frame in millimetres from the fovea, with temporal as 1 and superior as i."""

    fovea: np.ndarray
    axes: np.ndarray
    """What a step of one row, and of one column, is in this frame."""
    doubts: tuple[Note, ...]
    scaled: bool
    """Whether its millimetres come from the size of a pixel."""

    def place(self, points: np.ndarray) -> np.ndarray:
        return (points[:, 0] - self.fovea[0]) * self.axes[0] + (points[:, 1] - self.fovea[1]) * self.axes[1]


def _macula(findings: Findings) -> _Macula | Note:
    disc, fovea, microns = findings.landmarks.disc, findings.landmarks.fovea, findings.microns_per_pixel
    if disc is None or fovea is None:
        return Note(Flag.NO_DISC if disc is None else Flag.NO_FOVEA)
    centre = np.array([fovea.row, fovea.column])
    distance = np.hypot(*(centre - disc.centre))
    if distance < disc.radius_px:
        return Note(Flag.NO_FOVEA, "the fovea lies on the disc")
    temporal = (centre - disc.centre) / distance
    if abs(temporal[0]) > np.sin(np.radians(_STEEPEST_AXIS_DEG)):
        return Note(Flag.NO_EYE, "the photograph is turned too far to tell superior from inferior")
    # A tilted head can look upside down too, so only a given eye whose fovea is on the wrong side settles it.
    doubts = tuple(note for note in findings.all_notes if note.flag == Flag.UPSIDE_DOWN)
    upside_down = bool(doubts) and findings.landmarks.eye == ("right" if temporal[1] > 0 else "left")
    superior = temporal[::-1] * (-1, 1) * np.sign(temporal[1]) * (-1 if upside_down else 1)
    millimetres = microns / 1000 if microns else DISC_TO_FOVEA_MM / distance
    return _Macula(centre, (temporal + 1j * superior) * millimetres, doubts, microns is not None)


def _hemifield(name: str, macula: _Macula) -> Region:
    return Region(
        f"the {name} hemifield", lambda points: (macula.place(points) / _SIDES[name]).real >= 0, None, macula.doubts
    )


def _etdrs_field(name: str, macula: _Macula) -> Region:
    inner, outer, side = _ETDRS[name]

    def contains(points: np.ndarray) -> np.ndarray:
        places = macula.place(points)
        distance = np.abs(places)
        in_ring = (distance >= inner) & (distance < outer)
        return in_ring & ((places / side).real > distance * np.sqrt(0.5)) if side else in_ring

    area_px = np.pi * (outer**2 - inner**2) / (4 if side else 1) / abs(macula.axes[0]) ** 2
    doubts = macula.doubts + (Note(Flag.GRID_ASSUMED),) * (not macula.scaled)
    return Region(f"the ETDRS grid's {' '.join(name.split('_')[1:])} field", contains, area_px, doubts)


def _zone(name: str, disc: Disc) -> Region:
    inner, outer = ((radii * disc.radius_px) ** 2 for radii in ZONES[name])

    def contains(points: np.ndarray) -> np.ndarray:
        squared = (points[:, 0] - disc.row) ** 2 + (points[:, 1] - disc.column) ** 2
        return (squared >= inner) & (squared < outer)

    return Region(f"zone {name[-1].upper()}", contains, np.pi * (outer - inner))

"""Register two photographs of one eye by their vessels' centrelines, or find that they are not of one eye."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retivas.core.types import Findings
from retivas.study.registration.centrelines import Centrelines
from retivas.study.registration.search import MAX_ZOOM, Similarity, first_guesses

# Lengths are in diameters of the follow-up's field.
_ROUGH = ((0.03, 3), (0.025, 3), (0.02, 3), (0.015, 6), (0.012, 6), (0.009, 6), (0.007, 6))
_FINE = ((0.012, 10), (0.008, 10), (0.006, 10), (0.004, 10), (0.004, 10))
"""Each step's reach, and how many terms its polynomial has: affine, quadratic, then cubic."""
_STIFFNESS = np.array([0, 0, 0, 1, 1, 1, 1, 1, 1, 1]) * 2e-4 + 1e-9
"""Keeps the map from bending where few vessels hold it."""
_ON_VESSEL = 0.003
"""Two centrelines that are closer are one vessel."""
_PROMISING, MIN_AGREEMENT = 0.25, 0.4
_ODD_ZOOM, _DESPITE_THE_DISCS = 1.4, 0.55
_MIN_LENGTH = 0.8
_CHANCE_SHIFTS = 0.035 * np.exp(2j * np.pi * np.arange(4) / 4 + 0.5j)


@dataclass(frozen=True, eq=False)
class Registration:
    """The map from a baseline photograph to a follow-up, and the centreline points that it brings together."""

    baseline: Centrelines
    follow_up: Centrelines
    coefficients: np.ndarray
    """Of a complex cubic polynomial in x and y, from the baseline's places to the follow-up's."""

    def to_follow_up(self, points: np.ndarray) -> np.ndarray:
        """Where (N, 2) rows and columns of the baseline lie in the follow-up."""
        return self.follow_up.to_pixels(self._moved(self.baseline.from_pixels(points)))

    def to_baseline(self, points: np.ndarray) -> np.ndarray:
        """Where (N, 2) rows and columns of the follow-up lie in the baseline. Only true where the two overlap."""
        return self.baseline.to_pixels(_terms(self.follow_up.from_pixels(points)) @ self._inverse)

    @cached_property
    def matched(self) -> tuple[np.ndarray, np.ndarray]:
        """Indices into the baseline's graph points, in order, and those of the same places in the follow-up's."""
        points = self.baseline.kept
        partners = self._partners(points, _ON_VESSEL)
        return points[partners >= 0], partners[partners >= 0]

    @cached_property
    def scale_across(self) -> np.ndarray:
        """Per matched point: the follow-up's pixels for each of the baseline's, across the vessel."""
        places, tangents = self.baseline.places[self.matched[0]], self.baseline.tangents[self.matched[0]]
        along, across = self._stretched(places, tangents), self._stretched(places, 1j * tangents)
        return (across * along.conj()).imag / np.abs(along) * self.follow_up.unit_px / self.baseline.unit_px

    def area_scale(self, points: np.ndarray) -> np.ndarray:
        """The follow-up's square pixels for each of the baseline's, at (N, 2) points of the baseline."""
        places = self.baseline.from_pixels(points)
        area = (self._stretched(places, 1j) * self._stretched(places, 1).conj()).imag
        return area * (self.follow_up.unit_px / self.baseline.unit_px) ** 2

    def in_both(self, points: np.ndarray) -> np.ndarray:
        """Which of (N, 2) points of the baseline both photographs show."""
        return self.baseline.view.shows(points) & self.follow_up.view.shows(self.to_follow_up(points))

    def brought_back(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where (N, 2) points of the follow-up lie in the baseline, and which of them both photographs show."""
        places = self.to_baseline(points)
        # Far outside the overlap the inverse map is no inverse.
        returns = np.hypot(*(self.to_follow_up(places) - points).T) < 0.01 * self.follow_up.unit_px
        return places, returns & self.in_both(places)

    @cached_property
    def scale(self) -> float:
        """The follow-up's pixels for each of the baseline's, over the matched vessels."""
        return float(np.median(self.scale_across))

    @property
    def rotation_deg(self) -> float:
        """How far the follow-up is turned clockwise."""
        places = self.baseline.places[self.matched[0]]
        return float(np.degrees(np.angle(np.vdot(places - places.mean(), self._moved(places)))))

    @cached_property
    def agreement(self) -> float:
        """The share of the sparser photograph's centrelines, where the two overlap, that lie on the other's.

        It is rescaled so that 0 is what chance gives, which is found by shifting the map.
        """
        old, new = self.baseline, self.follow_up
        points, others = old.every(0.006), new.every(0.006)
        hits = [np.count_nonzero(self._partners(points, _ON_VESSEL, shift) >= 0) for shift in (0, *_CHANCE_SHIFTS)]
        step = old.spacing * len(old.kept) / len(points)
        if (hits[0] - np.mean(hits[1:])) * step < _MIN_LENGTH or not self._plausible:
            return 0.0
        other_step = new.spacing * len(new.kept) / len(others) / self._zoom
        in_baseline = old.shows(_terms(new.places[others]) @ self._inverse).sum() * other_step / step
        most = max(min(new.shows(self._moved(old.places[points])).sum(), in_baseline), hits[0])
        return float((hits[0] - np.mean(hits[1:])) / (most - np.mean(hits[1:])))

    def refined(self, steps: tuple[tuple[float, int], ...], spacing: float) -> "Registration":
        """After steps that each move the baseline's points onto the lines through their nearest neighbours."""
        current, points = self, self.baseline.every(spacing)
        terms = _terms(self.baseline.places[points])
        for reach, count in steps:
            partners = current._partners(points, reach)
            near, partners = partners >= 0, partners[partners >= 0]
            normals = 1j * self.follow_up.tangents[partners]
            misses = ((self.follow_up.places[partners] - terms[near] @ current.coefficients) * normals.conj()).real
            alike = np.minimum(self.baseline.weights[points[near]], self.follow_up.weights[partners])
            weights = alike * (1 - (misses / reach) ** 2) ** 2
            design = np.hstack([terms[near, :count] * part[:, None] for part in (normals.real, normals.imag)])
            stiffness, bent = np.tile(_STIFFNESS[:count], 2) / spacing, current.coefficients[:count]
            change = np.linalg.solve(
                design.T * weights @ design + np.diag(stiffness),
                design.T @ (weights * misses) - stiffness * np.append(bent.real, bent.imag),
            )
            coefficients = current.coefficients + np.pad(change[:count] + 1j * change[count:], (0, 10 - count))
            current = Registration(self.baseline, self.follow_up, coefficients)
        return current

    def _moved(self, places: np.ndarray) -> np.ndarray:
        return _terms(places) @ self.coefficients

    def _stretched(self, places: np.ndarray, directions: np.ndarray | complex) -> np.ndarray:
        return (self._moved(places + 1e-5 * directions) - self._moved(places)) / 1e-5

    def _partners(self, points: np.ndarray, reach: float, shift: complex = 0) -> np.ndarray:
        places, tangents = self.baseline.places[points], self.baseline.tangents[points]
        return self.follow_up.nearest(self._moved(places) + shift, self._stretched(places, tangents), reach)

    @cached_property
    def _shared(self) -> np.ndarray:
        """Evenly spread places of the baseline's field that fall in the follow-up's, or close by."""
        grid = np.add.outer(np.linspace(-0.55, 0.55, 23), 1j * np.linspace(-0.55, 0.55, 23)).ravel()
        return grid[(np.abs(grid) < 0.6) & (np.abs(self._moved(grid)) < 0.6)]

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.lstsq(_terms(self._moved(self._shared)), self._shared, rcond=1e-4)[0]

    @cached_property
    def _zoom(self) -> float:
        return float(np.median(np.abs(self._stretched(self._shared, 1))))

    @property
    def _plausible(self) -> bool:
        """Whether optics could give this map: it neither mirrors nor squeezes, and zooms within bounds."""
        if len(self._shared) < 10:
            return False
        right, down = self._stretched(self._shared, 1), self._stretched(self._shared, 1j)
        squeeze = np.median(np.abs(right + 1j * down) / np.abs(right - 1j * down))
        return bool(squeeze < 0.15 and abs(np.log(self._zoom)) < np.log(1.1 * MAX_ZOOM))


def register(baseline: Findings | Centrelines, follow_up: Findings | Centrelines) -> Registration | None:
    """The map between two photographs of one eye, or None if their vessels are not the same.

    The photographs may differ in camera, resolution and fixation. The scale comes from the centrelines alone. With
    both discs any rotation is found, and without them one of up to 25 degrees. A mirror image is no match.
    """
    old, new = (each if isinstance(each, Centrelines) else Centrelines(each) for each in (baseline, follow_up))
    if min(len(lines.kept) * lines.spacing for lines in (old, new)) < _MIN_LENGTH / MAX_ZOOM:
        return None
    for guess in first_guesses(old, new):
        rough = _starting_from(old, new, guess).refined(_ROUGH, 0.012)
        if rough.agreement >= _PROMISING and _convincing(fine := rough.refined(_FINE, 0.005)):
            return fine
    return None


def _convincing(found: Registration) -> bool:
    """A map that the discs' sizes contradict needs more agreement. It may still be true, as a disc can be misdrawn."""
    old, new = found.baseline.findings.landmarks.disc, found.follow_up.findings.landmarks.disc
    if found.agreement < MIN_AGREEMENT:
        return False
    odd = old and new and abs(np.log(found.scale * old.diameter_px / new.diameter_px)) > np.log(_ODD_ZOOM)
    return not odd or found.agreement >= _DESPITE_THE_DISCS


def _starting_from(baseline: Centrelines, follow_up: Centrelines, guess: Similarity) -> Registration:
    factor, shift = guess
    return Registration(baseline, follow_up, np.pad([shift, factor, 1j * factor], (0, 7)))


def _terms(places: np.ndarray) -> np.ndarray:
    x, y = places.real, places.imag
    xx, yy = x * x, y * y
    return np.stack([np.ones_like(x), x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y], axis=-1)

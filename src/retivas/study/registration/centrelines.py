"""A photograph's centrelines as oriented points, which is all that registration needs of it.

Positions and directions are complex numbers, x + iy, so that turning and scaling is one multiplication.
"""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.measure.view import View

_TANGENT_REACH = 0.004
"""The length on each side of a point over which its direction is taken, in field diameters."""


def as_complex(points: np.ndarray) -> np.ndarray:
    """(..., 2) rows and columns as x + iy."""
    return points[..., 1] + 1j * points[..., 0]


def as_points(places: np.ndarray) -> np.ndarray:
    """x + iy as (..., 2) rows and columns."""
    return np.stack([places.imag, places.real], axis=-1)


class Centrelines:
    """The points of a graph, in field diameters from the field's centre. Excluded segments are not among `kept`."""

    def __init__(self, findings: Findings, view: View | None = None) -> None:
        self.findings, self.view = findings, view or View(findings)
        graph, frame, disc = findings.graph, findings.frame, findings.landmarks.disc
        self.centre_px = complex(as_complex(frame.points_to_source(np.full(2, (frame.size - 1) / 2))))
        self.unit_px = float(frame.side)
        self.places = self.from_pixels(graph.points)
        self.disc = None if disc is None else complex(self.from_pixels(disc.centre))
        self.spacing = max(graph.spacing_px, 1e-3) / self.unit_px

        index, segment = np.arange(len(self.places)), graph.segment_of_point
        reach = max(round(_TANGENT_REACH / self.spacing), 1)
        ahead = np.minimum(index + reach, graph.starts[segment + 1] - 1)
        chord = self.places[ahead] - self.places[np.maximum(index - reach, graph.starts[segment])]
        self.tangents = chord / np.maximum(np.abs(chord), 1e-12)
        self.kept = np.flatnonzero((graph.label[segment] != Label.BACKGROUND) & (chord != 0))

        widths = graph.rough_width_px[segment]
        self.weights = np.clip(widths / np.quantile(widths, 0.9), 0.1, 1) if len(widths) else widths
        """Wide vessels count for more, because both photographs are sure to show them."""

    def from_pixels(self, points: np.ndarray) -> np.ndarray:
        return (as_complex(points) - self.centre_px) / self.unit_px

    def to_pixels(self, places: np.ndarray) -> np.ndarray:
        return as_points(places * self.unit_px + self.centre_px)

    def shows(self, places: np.ndarray) -> np.ndarray:
        return self.view.shows(self.to_pixels(places))

    def every(self, length: float) -> np.ndarray:
        """Kept points about `length` apart."""
        return self.kept[:: max(round(length / self.spacing), 1)]

    def nearest(self, places: np.ndarray, tangents: np.ndarray, within: float) -> np.ndarray:
        """Per place: the nearest kept point, or -1 if that is too far or runs another way."""
        distance, found = self._tree.query(as_points(places), distance_upper_bound=within)
        index = self.kept[np.minimum(found, len(self.kept) - 1)]
        parallel = np.abs((tangents * self.tangents[index].conj()).imag) < 0.4 * np.abs(tangents)
        return np.where(np.isfinite(distance) & parallel, index, -1)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(as_points(self.places[self.kept]), balanced_tree=False, compact_nodes=False)

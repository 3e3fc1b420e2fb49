"""Whether the table is complete: what the field's edge, a shadow or blood hides, and whether an arcade is lacking.

Bearings are in degrees from the fovea's direction, and distances in disc radii.
"""

import numpy as np

from retivas.core.fitted import Signs
from retivas.core.vessels import Label
from retivas.measure.arcades import TEMPORAL_DEG, signed_deg
from retivas.measure.equivalents import MOST_VESSELS
from retivas.measure.table import Table

_BEARINGS = np.arange(-177.5, 180, 5)
_RADII = {"rim": 1.1, "inner": 1.6, "outer": 2.2}
_BEYOND = 4.5
"""A vessel that is hidden nearer the disc, but comes into view again by here, has its row in the table."""
_SECTORS = {"temporal": 0, "arcades": 60, "upper_and_lower": 120, "nasal": 180}
_IN_SECTOR = np.maximum(1 - np.abs(np.abs(_BEARINGS) - np.array([*_SECTORS.values()])[:, None]) / 60, 0) / len(
    _BEARINGS
)
_ACCOUNTED_DEG = (30, 45)
"""Six vessels share the circle, so one that was measured accounts for the directions this near to its own."""
_ARCADES = np.array([(side * _BEARINGS > 30) & (side * _BEARINGS < 100) for side in (1, -1)])
_BALANCED, _TWIG = 0.85, 0.6
"""The width of one half's main vessel over the other's: what is usual, and what whole eyes do not show."""
_STEEPEST_ARCADE_DEG, _ARCADE_SHARE = 110, 0.95
_EVEN_FLOW = 0.4


class Framing:
    """What is in view around the disc. `direction` is the unit vector from the disc toward the fovea."""

    def __init__(self, table: Table, direction: np.ndarray) -> None:
        ring, self._vouched_for = table.ring, table.vouched_for
        disc = ring.forest.ruler.disc
        assert disc is not None
        bearings = signed_deg(ring.tree_centre - disc.centre, direction)
        self.temporal = np.abs(bearings) < TEMPORAL_DEG
        """Per row: whether the tree beyond it lies on the fovea's side, or it is an arcade that runs nearly upright."""
        self._halves = np.array([bearings > 0, bearings <= 0])
        near_arcade = ring.rough_width_px * (np.abs(bearings) < _STEEPEST_ARCADE_DEG) * (ring.reach > 3)
        for own in (half & (ring.label == label) for half in self._halves for label in (Label.ARTERY, Label.VEIN)):
            self.temporal |= own & (near_arcade > _ARCADE_SHARE * near_arcade.max(where=own, initial=0))
        places, near = ring.graph.points[ring.points] - disc.centre, 1 / (1 + (ring.radii - 2) ** 4)
        self._bearings = signed_deg(np.column_stack([ring.means(axis, near) for axis in places.T]), direction)
        turns = np.radians(_BEARINGS)[:, None]
        outward = disc.radius_px * (np.cos(turns) * direction + np.sin(turns) * direction[::-1] * (1, -1))
        self._hidden = {name: ~ring.view.shows(disc.centre + radii * outward) for name, radii in _RADII.items()}
        beyond = ~ring.view.shows(disc.centre + _BEYOND * outward)
        self._lost = {name: hidden & beyond for name, hidden in self._hidden.items()}
        self.hides = any(lost.any() for lost in self._lost.values())

    def unaccounted(self, chances: np.ndarray) -> Signs:
        """The shares of each sector in which a vessel may run unseen, given each row's chance of being among the six.

        If the disc's rim is in view, and a measured vessel heads into each part that is hidden, all are zero.
        """
        apart = np.abs((_BEARINGS[:, None] - self._bearings + 180) % 360 - 180)
        unmeasured = (1 - chances * np.interp(apart, _ACCOUNTED_DEG, (1, 0))).prod(axis=1)
        # Where no narrower vessel takes a lost one's place, the loss is greater.
        vacant = (MOST_VESSELS - chances.sum()).clip(0) * (self._lost["inner"] * unmeasured).mean()
        return {"vacant": vacant} | {
            f"{name}_{sector}": share
            for name, hidden in self._lost.items()
            for sector, share in zip(_SECTORS, _IN_SECTOR @ (hidden * (name == "rim" or unmeasured)), strict=True)
        }

    def lacks_arcade(self, counted: np.ndarray) -> bool:
        """Whether an arcade is out of view or has no vessel, given the widths that count for one class."""
        hidden = _ARCADES @ (1.0 * self._hidden["inner"]) / _ARCADES.sum(axis=1)
        return bool(hidden.max() > 0.5 or (counted.any() and not self._balance(counted * self.temporal)))

    def lacks_main_vessel(self, counted: np.ndarray, *, temporal: bool) -> bool:
        """Whether a twig stands where the main vessel of the upper or the lower half of the retina should be."""
        return not self._vouched_for and self._balance(counted * (self.temporal | (not temporal))) < _TWIG

    def terms(self, counted: np.ndarray, *, temporal: bool) -> dict[str, float]:
        """The terms of an equivalent's variance that speak of vessels which the table may lack."""
        hidden = _IN_SECTOR @ (self._hidden["inner"] / 2 + self._hidden["outer"] / 2)
        flows = self._halves @ counted**4
        lacking = {
            "thin_arcade": (_BALANCED - self._balance(counted * self.temporal)) * temporal,
            "thin_half": _BALANCED - self._balance(counted),
            "lopsided": _EVEN_FLOW - float(flows.min() / flows.sum()),
        }
        return {
            "hidden_arcades": float(hidden[1]) ** 2,
            "hidden_nasally": float(hidden[2:].sum()) ** 2 * (not temporal),
            **{name: max(lack, 0) ** 2 * (not self._vouched_for) for name, lack in lacking.items()},
        }

    def _balance(self, counted: np.ndarray) -> float:
        widest = (self._halves * counted).max(axis=1, initial=0)
        return float(widest.min() / max(widest.max(), 1e-9))

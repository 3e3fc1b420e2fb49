"""The length by which the shape of an eye's vessels is judged. It owes nothing to that eye's disc."""

import numpy as np

from retivas.graph import Forest

_MAIN_LENGTH, _TREE_LENGTH = 1.5, (1.5, 4.0)
"""In field diameters. The main vessels are the widest so much of the centrelines. They are not heard if all of the
centrelines are as short as that, and fully heard from the last length on."""
_VESSELS_SAY = 0.25
"""Their weight in a geometric mean with the field."""
_WIDTHS_IN_RADIUS = 7.7
"""A usual disc's radius over the main vessels' mean width."""


def usual_radius_px(forest: Forest) -> float:
    """The radius that a usual disc would have here, from the field's size and a little from the main vessels' width.

    The field alone would follow the camera's angle and the eye's magnification. The vessels alone would follow a
    widening of the veins, and repeat less well.
    """
    graph, ruler = forest.graph, forest.ruler
    if not len(graph):
        return ruler.unit_px
    order = np.argsort(-graph.rough_width_px)
    along = np.cumsum(graph.length_px[order])
    main = np.diff(np.minimum(along, _MAIN_LENGTH * ruler.field_diameter_px), prepend=0)
    by_vessels = _WIDTHS_IN_RADIUS * np.average(graph.rough_width_px[order], weights=main + 1e-9)
    say = np.interp(along[-1] / ruler.field_diameter_px, _TREE_LENGTH, (0, _VESSELS_SAY))
    return float(ruler.unit_px ** (1 - say) * by_vessels**say)

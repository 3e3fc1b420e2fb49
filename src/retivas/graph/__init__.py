"""From a vessel mask to a graph of centrelines with widths, and from that to trees."""

from retivas.graph.build import build_graph
from retivas.graph.cuts import cut_at_hairpins
from retivas.graph.forest import Forest, Vessel, build_forest, forest_of
from retivas.graph.profiles import Profiles, sample_profiles
from retivas.graph.ruler import Ruler
from retivas.graph.widths import Edges, widths_along, with_widths

__all__ = [
    "Edges",
    "Forest",
    "Profiles",
    "Ruler",
    "Vessel",
    "build_forest",
    "build_graph",
    "cut_at_hairpins",
    "forest_of",
    "sample_profiles",
    "widths_along",
    "with_widths",
]

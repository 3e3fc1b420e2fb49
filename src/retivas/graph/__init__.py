"""From a vessel mask to a graph of centrelines with widths."""

from retivas.graph.build import build_graph
from retivas.graph.chains import chains, vessel_numbers
from retivas.graph.profiles import Profiles, sample_profiles
from retivas.graph.widths import Edges, with_widths

__all__ = ["Edges", "Profiles", "build_graph", "chains", "sample_profiles", "vessel_numbers", "with_widths"]

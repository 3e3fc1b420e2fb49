"""Telling arteries from veins: by colour, by the network, or from a given map."""

from retivas.artery_vein.colour import ColourFeatures, classify_by_votes, colour_features, local_votes, plain_votes
from retivas.artery_vein.consensus import (
    balanced,
    classify_by_network,
    classify_by_vote_of_map,
    contested,
    split_at_changes,
)
from retivas.artery_vein.paint import nearest_segment, paint_from_graph, paint_from_network, segment_log_odds
from retivas.artery_vein.parting import parted

__all__ = [
    "ColourFeatures",
    "balanced",
    "classify_by_network",
    "classify_by_vote_of_map",
    "classify_by_votes",
    "colour_features",
    "contested",
    "local_votes",
    "nearest_segment",
    "paint_from_graph",
    "paint_from_network",
    "parted",
    "plain_votes",
    "segment_log_odds",
    "split_at_changes",
]

"""Telling arteries from veins: by colour, by the network, or from a given map."""

from retivas.artery_vein.colour import (
    ColourFeatures,
    colour_features,
    local_votes,
    plain_votes,
    with_colour_votes,
)
from retivas.artery_vein.consensus import (
    classify_by_network,
    classify_by_vote_of_map,
    classify_by_votes,
    contested,
    split_at_changes,
)
from retivas.artery_vein.merging import parted, with_merged
from retivas.artery_vein.paint import nearest_segment, paint_from_graph, paint_from_network, segment_log_odds
from retivas.artery_vein.tracing import given_segmentation, trace, with_classes_of, with_given_classes

__all__ = [
    "ColourFeatures",
    "classify_by_network",
    "classify_by_vote_of_map",
    "classify_by_votes",
    "colour_features",
    "contested",
    "given_segmentation",
    "local_votes",
    "nearest_segment",
    "paint_from_graph",
    "paint_from_network",
    "parted",
    "plain_votes",
    "segment_log_odds",
    "split_at_changes",
    "trace",
    "with_classes_of",
    "with_colour_votes",
    "with_given_classes",
    "with_merged",
]

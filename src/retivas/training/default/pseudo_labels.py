"""Labelling, with a model's whole analysis, what a photograph's own labels leave out."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from retivas.artery_vein import classify_by_network, nearest_segment, segment_log_odds, trace
from retivas.artery_vein.consensus import log_odds
from retivas.core.types import Fundus, Segmentation
from retivas.datasets import Example
from retivas.landmarks import find_landmarks
from retivas.model import Model
from retivas.segment.network import landmark_maps
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS, has_landmarks, landmark_square, vessel_square


def self_labelled_square(example: Example, fundus: Fundus, segment: Callable[[Fundus], Segmentation]) -> np.ndarray:
    """`vessel_square`, with missing classes taken from the graph's verdicts and missing vessels from the network.

    The graph has heard the colour votes, the neighbours and the balance of the classes, so it knows more than the
    network does. A verdict counts by how sure it is.
    """
    square = vessel_square(example, fundus)
    if example.av is not None:
        return square
    found, shape = segment(fundus), square.shape[1:]
    vessel = cv2.resize(found.vessel, shape)
    if not example.has_vessels:
        square[TARGETS][0], square[WEIGHTS][0] = vessel * 255 + 0.5, 128
    if not fundus.grey:
        assert found.artery is not None and found.crossing is not None
        graph = classify_by_network(trace(found, None), found.artery, found.frame, found.crossing)
        odds = cv2.resize(log_odds(found.artery) + segment_log_odds(graph)[nearest_segment(graph, found.frame)], shape)
        vessels = square[TARGETS][0] > 127 if example.has_vessels else vessel > found.threshold
        sure = np.tanh(odds / 2) ** 4 * vessels * (1 - cv2.resize(found.crossing, shape))
        square[TARGETS][1], square[WEIGHTS][1] = (odds > 0) * 255, sure * 255 + 0.5
    return square


def completed_overview(example: Example, fundus: Fundus, model: Model) -> np.ndarray:
    """`landmark_square`, with the model's disc or side where only the other is labelled.

    Disc-centred photographs have no fovea to tell the side by, so these are how it is learnt for them.
    """
    found = find_landmarks(fundus, model)
    if found.disc is not None and not has_landmarks(example):
        example = replace(example, disc_x=found.disc.column, disc_y=found.disc.row)
    return landmark_square(replace(example, eye=example.eye or found.eye), fundus)


def self_labelled_overview(example: Example, fundus: Fundus, model: Model) -> np.ndarray:
    """`landmark_square`, with the model's own answers where the labels are silent, so that it keeps what it knew."""
    square = landmark_square(example, fundus)
    silent = square[WEIGHTS] == 0
    square[TARGETS][silent] = (landmark_maps(square[INPUT], model) * 255 + 0.5)[silent]
    square[WEIGHTS][silent] = 128
    return square

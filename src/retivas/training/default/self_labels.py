"""Labelling, with a model's whole analysis, what a photograph's own labels leave out."""

import cv2
import numpy as np

from retivas.artery_vein import nearest_segment
from retivas.benchmark.datasets import Example
from retivas.model import Model
from retivas.pipeline import analyze
from retivas.segment.network import landmark_maps
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS, landmark_square, vessel_square
from retivas.types import Fundus


def self_labelled_square(example: Example, fundus: Fundus, size: int, model: Model) -> np.ndarray:
    """`vessel_square`, with missing classes taken from the graph's verdicts and missing vessels from the network.

    The graph has heard the colour votes, the neighbours and the balance of the classes, so it knows more than the
    network does. A verdict counts by how sure it is.
    """
    square = vessel_square(example, fundus, size)
    if example.av is None:
        analysis = analyze(fundus.pixels, model=model)
        found = analysis.segmentation
        assert found is not None and found.crossing is not None
        verdicts = np.nan_to_num(np.append(analysis.graph.artery_probability, 0.5), nan=0.5)
        artery = verdicts[nearest_segment(analysis.graph, found.frame)].astype(np.float32)
        sure = (2 * artery - 1) ** 2 * (found.vessel > found.threshold) * (1 - found.crossing)
        vessel, artery, sure = (
            cv2.resize(plane, (size, size), interpolation=cv2.INTER_AREA) * 255 + 0.5
            for plane in (found.vessel, (artery > 0.5).astype(np.float32), sure)
        )
        square[TARGETS][1], square[WEIGHTS][1] = artery, sure
        if not example.has_vessels:
            square[TARGETS][0], square[WEIGHTS][0] = vessel, 128
    return square


def self_labelled_overview(example: Example, fundus: Fundus, model: Model) -> np.ndarray:
    """`landmark_square`, with the model's own answers where the labels are silent, so that it keeps what it knew."""
    square = landmark_square(example, fundus)
    silent = square[WEIGHTS] == 0
    square[TARGETS][silent] = (landmark_maps(square[INPUT], model) * 255 + 0.5)[silent]
    square[WEIGHTS][silent] = 128
    return square

"""Which photograph an edit was made on."""

from typing import Any

import numpy as np

from retivas.corrections.log import Edit
from retivas.fundus import same_photograph

_FRAME_SHIFT = 0.02
"""How far the field may seem to move in one photograph, as a share of its diameter."""


def stamp(result: dict[str, Any]) -> dict[str, Any]:
    """What an edit records of its photograph, from the content of result.json."""
    return {"fingerprint": result["provenance"]["fingerprint"], "frame": result["frame"]}


def made_on(edit: Edit, result: dict[str, Any]) -> bool:
    """Whether an edit was made on this result's photograph, at this size and in this position."""
    then, now = edit["frame"], result["frame"]
    return (
        same_photograph(edit["fingerprint"], result["provenance"]["fingerprint"])
        and tuple(then["source_shape"]) == tuple(now["source_shape"])
        and np.abs(_square(then) - _square(now)).max() <= _FRAME_SHIFT * now["side"]
    )


def _square(frame: dict[str, Any]) -> np.ndarray:
    left = frame["source_shape"][1] - frame["left"] - frame["side"] if frame["mirrored"] else frame["left"]
    return np.array([frame["top"], left, frame["side"]])

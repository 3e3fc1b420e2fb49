"""Running the four networks of a default model, as today's files hold them."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.model.normalise import COARSE_STEP, LANDMARK_BACKGROUND, VESSEL_BACKGROUND, equalisation, normalised
from retivas.model.session import Model
from retivas.model.views import View, clear_margin, window, with_margin

_WEAKENING = 0.3
"""The share of its contrast that an equalised picture loses, since the vessel network would take it for width."""


@dataclass(frozen=True, eq=False)
class VesselMaps:
    """The vessel network's probabilities, over the square that it was shown."""

    vessel: np.ndarray
    artery: np.ndarray
    crossing: np.ndarray
    visible: np.ndarray | None
    """At a quarter of the size."""
    equalised: float


@dataclass(frozen=True)
class Networks:
    """The networks in one model file. Stages get theirs from `retivas.model.adapter.networks_of`."""

    model: Model

    @property
    def cup_ratio_sd(self) -> float:
        """How much the cup-to-disc ratio differs between photographs of one eye."""
        return float(self.model.card.settings["cup_ratio_sd"])

    def vessels(self, picture: np.ndarray) -> VesselMaps:
        """Return the maps of a working picture."""
        picture, size = with_margin(picture), len(picture)
        rows, columns = window(picture[..., 3])
        features, lighting = normalised(picture[rows, columns], VESSEL_BACKGROUND)
        if equalised := equalisation(features, lighting):
            features[..., :3] *= 1 - _WEAKENING * equalised
        outputs = self._run(photograph=features, lighting=lighting)
        del features
        maps = np.zeros((3, size, size), np.float32)
        _unfold(outputs["vessels"], maps[:, rows, columns])
        visible = _in_whole_frame(outputs["visible"][0, 0], rows, columns, size) if "visible" in outputs else None
        clear_margin(maps[0])
        return VesselMaps(maps[0], maps[1], maps[2], visible, equalised)

    def landmarks(self, overview: View) -> np.ndarray:
        """Return the (3, S, S) probabilities of: the disc; within its radius of the fovea; temporal to the disc."""
        features = normalised(overview.picture, LANDMARK_BACKGROUND)[0]
        maps = np.empty((3, len(overview), len(overview)), np.float32)
        _unfold(self._run(overview=features, overview_vessels=overview.vessels[..., None])["landmarks"], maps)
        return maps

    def outlines(self, close_up: View) -> np.ndarray:
        """Return the (3, S, S) logits of: the disc; the cup; the half of the retina that is uppermost in the eye."""
        return self._run(close_up=close_up.picture, close_up_vessels=close_up.vessels[..., None])["outline"][0]

    def kind(self, thumbnail: View) -> np.ndarray:
        """Return the logits of a picture's kind: an ordinary photograph, and then each of `REFUSED_KINDS`."""
        return self._run(thumbnail=thumbnail.picture, thumbnail_vessels=thumbnail.vessels[..., None])["kind"][0]

    def _run(self, **given: np.ndarray) -> dict[str, np.ndarray]:
        """Run the network whose inputs are given. The others get empty ones, and so are skipped."""
        return self.model.run(
            {
                name: np.ascontiguousarray(given[name][None]) if name in given else np.empty((0, 0, 0, 0), kind)
                for name, kind in self.model.inputs.items()
            }
        )


def _in_whole_frame(coarse: np.ndarray, rows: slice, columns: slice, size: int) -> np.ndarray:
    """Return a window's coarse map as a square over the whole frame, at a quarter of its size."""
    finer = cv2.resize(coarse, None, fx=COARSE_STEP / 4, fy=COARSE_STEP / 4)
    before = rows.start // 4, columns.start // 4
    return np.pad(
        finer, [(start, size // 4 - start - length) for start, length in zip(before, finer.shape, strict=True)], "edge"
    )


def _unfold(blocks: np.ndarray, maps: np.ndarray) -> None:
    """Write a U-Net's (1, H / 2, W / 2, 12) output into (3, H, W) maps. Each has its 2 x 2 block of pixels in turn."""
    pairs = blocks[0].view(np.complex64)  # two neighbours in a row are moved as one number
    for index in range(pairs.shape[-1]):
        maps[index // 2, index % 2 :: 2].view(np.complex64)[:] = pairs[..., index]

"""Making any stored default model look like today's.

A model of release 0.5 or 0.6 keeps what its owner taught it: its vessel network, and its landmark network and outliner
if they were trained too. The bundled model supplies the rest.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retivas.model.card import CARD_FORMAT, Card
from retivas.model.networks import Networks, VesselMaps
from retivas.model.session import Model, load_model
from retivas.model.views import STRIDE, View, with_margin

_RELEASED = (
    "600c0751b8d9546208f02f42a86494cd582b7be0337c65c93d9c6b6432c35d9c",
    "ece29ee87ec6eb34db52d1a5e04e69302504d63eb0398e023b026501e03b5c3d",
)
"""The SHA-256 of the default models of releases 0.5.0 and 0.6.0."""
_EARLIER_CLOSE_UP_SIZE = 128
_LEAST_PROBABILITY = 1e-6


def networks_of(model: Model) -> Networks:
    """Return a default model's four networks, whichever release wrote it."""
    own = own_networks(model)
    return _Completed(model, own, Networks(load_model("default"))) if borrowed(model.card) else own


def own_networks(model: Model) -> Networks:
    """Return only the networks that a model's file holds."""
    return {2: _Format2, 3: _Format3}.get(model.card.format, Networks)(model)


def borrowed(card: Card) -> list[str]:
    """Return the parts that a model takes from the bundled one. Adapting it again writes them on the new card."""
    if card.format == CARD_FORMAT:
        return list(card.settings.get("borrowed", ()))
    from_a_release = card.training.get("from", card.training.get("init")) in _RELEASED
    untaught = [part for part in ("landmarks", "outlines") if from_a_release and part not in card.training]
    return [*untaught, "visibility", "cup", "gate"]


@dataclass(frozen=True)
class _Completed(Networks):
    own: Networks
    bundled: Networks

    def _source_of(self, part: str) -> Networks:
        return self.bundled if part in borrowed(self.model.card) else self.own

    @property
    def cup_ratio_sd(self) -> float:
        return self._source_of("cup").cup_ratio_sd

    def vessels(self, picture: np.ndarray) -> VesselMaps:
        if self._source_of("visibility") is self.own:
            return self.own.vessels(picture)
        ours = self.bundled.vessels(picture)
        return replace(self.own.vessels(picture), visible=ours.visible, equalised=ours.equalised)

    def landmarks(self, overview: View) -> np.ndarray:
        return self._source_of("landmarks").landmarks(overview)

    def outlines(self, close_up: View) -> np.ndarray:
        logits, of_disc = self._source_of("cup").outlines(close_up), self._source_of("outlines")
        if of_disc is not self._source_of("cup"):
            logits[0] = of_disc.outlines(close_up)[0]
        return logits

    def kind(self, thumbnail: View) -> np.ndarray:
        return self._source_of("gate").kind(thumbnail)


class _Format3(Networks):
    """Release 0.6's networks. Its outliner takes the middle of today's close-up, and gives the disc's probability."""

    def outlines(self, close_up: View) -> np.ndarray:
        rim = (len(close_up) - _EARLIER_CLOSE_UP_SIZE) // 2
        disc = np.pad(self._disc(close_up.picture[rim:-rim, rim:-rim]), rim)
        disc = disc.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        return np.log(disc / (1 - disc))[None]

    def _disc(self, picture: np.ndarray) -> np.ndarray:
        return self._run(close_up=picture)["outline"][0, 0]


class _Format2(_Format3):
    """The networks of releases 0.4 and 0.5, which normalise a picture for themselves."""

    def vessels(self, picture: np.ndarray) -> VesselMaps:
        """Return the mean of the maps at the card's field diameters, with every second view upside down."""
        size, diameters = len(picture), self.model.card.settings["field_diameters"]
        maps = np.zeros((3, size, size), np.float32)
        for index, diameter in enumerate(diameters):
            rows, beyond = slice(None, None, -1 if index % 2 else 1), (0, -diameter % STRIDE)
            shown = with_margin(cv2.resize(picture[rows], (diameter, diameter), interpolation=cv2.INTER_AREA))
            found = self._planes("photograph", np.pad(shown, (beyond, beyond, (0, 0))), "vessels")
            maps += [cv2.resize(plane[:diameter, :diameter], (size, size))[rows] / len(diameters) for plane in found]
        return VesselMaps(with_margin(maps[0]), maps[1], maps[2], None, 0)

    def landmarks(self, overview: View) -> np.ndarray:
        return self._planes("overview", overview.picture, "landmarks")

    def _disc(self, picture: np.ndarray) -> np.ndarray:
        return self._planes("close_up", picture, "outline")[0]

    def _planes(self, name: str, picture: np.ndarray, output: str) -> np.ndarray:
        """Give a picture to one network. All are one graph, so the others are given next to nothing."""
        inputs = {other: np.zeros((1, 4, STRIDE, STRIDE), np.uint8) for other in self.model.inputs}
        return self.model.run(inputs | {name: np.stack(cv2.split(picture))[None]})[output][0]

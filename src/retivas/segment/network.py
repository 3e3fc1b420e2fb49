"""Running the default model's vessel network, once for each photograph."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2

from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.model import Model
from retivas.model.adapter import networks_of
from retivas.model.networks import VesselMaps
from retivas.model.views import OVERVIEW_SIZE, View, working_picture


@dataclass(frozen=True, eq=False)
class FirstLook:
    """A photograph's vessel maps, and the views of it that the landmarks and the gate go on from."""

    model: Model
    maps: VesselMaps
    working: View
    overview: View


_LOOKS: WeakKeyDictionary[Fundus, FirstLook] = WeakKeyDictionary()


def first_look(fundus: Fundus, model: Model) -> FirstLook:
    """Return what the vessel network sees. It is kept as long as `fundus` is, so the stages may come in any order."""
    look = _LOOKS.get(fundus)
    if look is None or look.model is not model:
        picture = working_picture(fundus)
        maps = networks_of(model).vessels(picture)
        working = View(picture, cv2.convertScaleAbs(maps.vessel, alpha=255))
        look = _LOOKS[fundus] = FirstLook(model, maps, working, working.reduced(OVERVIEW_SIZE))
    return look


def segment_network(fundus: Fundus, model: Model) -> Segmentation:
    """Return the probabilities of vessel, artery, crossing and visibility, by a model of the `default` recipe."""
    maps, threshold = first_look(fundus, model).maps, model.card.settings["threshold"]
    return Segmentation(
        fundus, fundus.frame, maps.vessel, threshold, maps.artery, maps.crossing, maps.visible, equalised=maps.equalised
    )

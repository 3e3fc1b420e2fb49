"""The landmarks in turn: the disc, its cup, the fovea, and which eye it is."""

from retivas.core.choices import Eye
from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.core.photograph import Fundus
from retivas.landmarks.disc import CloseUp, find_cup, find_disc
from retivas.landmarks.eye import decide, left_probability, upside_down_odds
from retivas.landmarks.fovea import find_fovea
from retivas.landmarks.regions import interior
from retivas.model import Model
from retivas.model.adapter import networks_of
from retivas.segment import first_look


def find_landmarks(
    fundus: Fundus, model: Model, *, disc: Disc | None = None, fovea: Fovea | None = None, eye: Eye | None = None
) -> Landmarks:
    """Find the disc, its cup, the fovea and the eye, from a photograph and its vessels.

    Args:
        fundus: The photograph, from `retivas.fundus.prepare`.
        model: A model of the default recipe, from `retivas.model.load_model`.
        disc, fovea, eye: What is known already, which is kept. An eye that the photograph contradicts gets a note.

    Returns:
        The landmarks, in the photograph's pixels. What is out of the picture or doubtful is None.

    >>> from skimage.data import retina
    >>> from retivas.fundus import prepare
    >>> from retivas.model import load_model
    >>> found = find_landmarks(prepare(retina()), load_model())
    >>> found.eye, found.disc.column < found.fovea.column
    ('left', True)
    """
    look, networks, working = first_look(fundus, model), networks_of(model), fundus.frame
    frame, inside = working.resized(len(look.overview)), interior(look.overview.picture)
    disc_map, fovea_map, temporal_map = networks.landmarks(look.overview) * look.overview.field
    if disc is None:
        disc, close = find_disc(look.working, working, networks, disc_map) or (None, None)
    else:
        centre, diameter = working.points_to_working(disc.centre), disc.diameter_px / working.scale
        close = CloseUp.of(look.working, networks, centre, diameter).both_ways(networks)
    fovea = fovea or find_fovea(fovea_map, inside, look.maps.visible, frame, disc)
    cup = confidence = doubt = None
    if disc is not None and close is not None:
        cup = find_cup(close, working, disc, networks.cup_ratio_sd)
        if (left := left_probability(temporal_map, inside, frame, disc, fovea)) is not None:
            eye, confidence, doubt = decide(eye, left, upside_down_odds(close.upside_down, disc, fovea))
    missing = {Flag.NO_DISC: disc, Flag.NO_FOVEA: fovea, Flag.NO_EYE: eye}
    flags = [flag for flag, found in missing.items() if found is None] + ([doubt] if doubt else [])
    return Landmarks(disc, fovea, eye, confidence, tuple(map(Note, flags)), cup)

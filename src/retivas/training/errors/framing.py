"""What equivalents lose to framing, learnt by hiding part of photographs that show the whole of zone B."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from retivas.core.flags import Note
from retivas.core.types import Findings
from retivas.measure.arcades import temporal_direction
from retivas.measure.calibre import calibres
from retivas.measure.suite import Survey

_GRID = 256
_CUTS = 8
_MAX_LOSS = 0.5

Cut = tuple[np.ndarray, np.ndarray]
"""The hidden shares of a cut photograph, and the logarithms of what its CRAE and CRVE lost."""


def cut_copies(findings: Findings, random: np.random.Generator) -> Iterator[Findings]:
    """Copies whose view ends at a straight edge near the disc, mostly on its nasal side. None if it is cut already."""
    disc, temporal = findings.landmarks.disc, temporal_direction(findings)
    if disc is None or isinstance(temporal, Note) or Survey(findings).hidden.any():
        return
    places = findings.frame.resized(_GRID).points_to_source(np.moveaxis(np.indices((_GRID, _GRID)), 0, -1))
    for _ in range(_CUTS):
        turn = np.arctan2(*-temporal) + (random.normal(0, 0.3) if random.random() < 0.75 else random.uniform(-3, 3))
        shown = (places - disc.centre) @ (np.sin(turn), np.cos(turn)) < random.uniform(0.3, 1.9) * disc.radius_px
        yield replace(findings, visible=shown if findings.visible is None else shown & findings.visible)


def losses(whole: Findings, copies: Sequence[Findings]) -> list[Cut]:
    """What each of a photograph's cut copies lost."""
    before = _uncorrected(Survey(whole)) if copies else None
    return [(survey.hidden, before - _uncorrected(survey)) for survey in map(Survey, copies)]


def fit_framing(cuts: Sequence[Cut]) -> dict[str, list[float]]:
    """For each class, the loss per hidden share, by non-negative least squares."""
    hidden, lost = (np.array(column) for column in zip(*cuts, strict=True))
    fitted = {}
    for name, loss in zip(("artery", "vein"), lost.T, strict=True):
        rows = np.abs(loss) < _MAX_LOSS
        fitted[name] = nnls(hidden[rows], loss[rows])[0].round(4).tolist()
    return fitted


def _uncorrected(survey: Survey) -> np.ndarray:
    readings = {r.key: r.value for r in calibres(replace(survey.choice("zone_b"), log_loss={}), None)[0]}
    return np.log([np.nan if isinstance(value := readings[key], Note) else value for key in ("crae_px", "crve_px")])

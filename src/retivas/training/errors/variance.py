"""Fitting each family's variance to the differences between two photographs of one eye."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from retivas.core.flags import Note
from retivas.core.types import Findings
from retivas.measure.suite import Survey

_HEADLINES = {"field": ("vessel_density", "fractal_dimension", "tortuosity"), "zone_b": ("crae_px", "crve_px", "avr")}
_CALIBRES = ("zone_b", "crae_px", "artery"), ("zone_b", "crve_px", "vein")
_PHOTOGRAPH = ("", "", "")
"""The entry of an observation that holds the photograph's own terms."""
_LOST = 0.25
"""A calibre that a spoilt copy lacks altogether counts as this much out."""
_WHOLE = ("photograph", "spoilt")
"""The sights that have lost no vessel, and so show what the photograph itself costs."""
_OF_THE_DISC, _SAME_RETINA = ("crae", "crve", "avr"), 0.8
"""The other families truly differ between sights that share less of their retina than this."""
_OTHERS = 0.15
"""The weight of a reading of another region."""
_OUTLIER = 4.0
"""A difference counts as no more than this many standard uncertainties."""
_PRIOR = 0.5
"""Every term is taken to explain this many differences more than it is seen to, so that chance zeroes none."""
_ROUNDS = 300

Observation = dict[tuple[str, str, str], tuple[str, float, dict[str, float]]]
"""For each region, quantity and class: the family, the logarithm of the value, and the terms of its variance."""


@dataclass(frozen=True)
class Pair:
    first: Observation
    second: Observation
    log_scale: float
    """Of the second photograph's pixels per pixel of the first."""
    weight: float
    kind: str = "photograph"
    """Of the second sight."""
    overlap: float = 1.0
    """The share of the second sight's vessels that the first shows."""


def observe(findings: Findings) -> Observation:
    """Every reading that has an error model, whatever the photograph's quality."""
    if "blur_px" not in findings.quality.signs:
        return {}
    survey = Survey(replace(findings, quality=replace(findings.quality, fault=None)))
    return {_PHOTOGRAPH: ("", 0.0, survey.terms)} | {
        (region, reading.key, reading.vessels): (reading.family, np.log(reading.value), survey.terms | reading.terms)
        for region, readings in survey.standard_readings().items()
        if not isinstance(readings, Note)
        for reading in readings
        if reading.family and "_um" not in reading.key and not isinstance(reading.value, Note) and reading.value > 0
    }


def fit_variances(pairs: Iterable[Pair]) -> dict[str, dict[str, float]]:
    """The weights of each family's terms. `calibre` is CRAE's and CRVE's error from the photograph's terms alone."""
    rows: dict[str, list[tuple[float, float, dict[str, float]]]] = defaultdict(list)
    for pair in pairs:
        for name in sorted(pair.first.keys() & pair.second.keys() - {_PHOTOGRAPH}):
            (family, before, terms), (_, after, other_terms) = pair.first[name], pair.second[name]
            if family not in _OF_THE_DISC and (pair.overlap < _SAME_RETINA or pair.kind == "cut"):
                continue
            weight = pair.weight * (1 if name[1] in _HEADLINES.get(name[0], ()) else _OTHERS)
            squared = (after - before - pair.log_scale * name[1].endswith("_px")) ** 2
            rows[family].append((weight, squared, _summed(terms, other_terms)))
        for name in (name for name in _CALIBRES if name in pair.first and pair.second and pair.kind in _WHOLE):
            lost = name not in pair.second
            miss = _LOST if lost else pair.second[name][1] - pair.first[name][1] - pair.log_scale
            terms = _summed(pair.first[_PHOTOGRAPH][2], pair.second[_PHOTOGRAPH][2])
            rows["calibre"] += [(pair.weight, miss**2, terms)] * (pair.kind != "photograph" or not lost)
    # A shadow costs a calibre only where it hides the disc's vessels, which the term for framing covers.
    for _, _, terms in (row for family in ("calibre", *_OF_THE_DISC) for row in rows[family]):
        del terms["shadow"]
    return {family: most_likely(*zip(*found, strict=True)) for family, found in sorted(rows.items())}


def _summed(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, float]:
    return {term: value + second[term] for term, value in first.items()}


def most_likely(
    weights: Iterable[float], squares: Iterable[float], terms: Iterable[Mapping[str, float]]
) -> dict[str, float]:
    """Non-negative weights under which normal differences are most likely, by multiplicative updates."""
    terms = list(terms)
    names = list(terms[0])
    design = np.array([[row[name] for name in names] for row in terms]) + 1e-12
    weight, square = np.array(list(weights)), np.array(list(squares))
    fitted = np.median(square) / np.maximum(design.mean(axis=0), 1e-9) / len(names)
    for _ in range(_ROUNDS):
        variance = design @ fitted
        seen = np.minimum(square / variance, _OUTLIER**2)
        fitted *= np.sqrt(((weight * seen / variance) @ design + _PRIOR / fitted) / ((weight / variance) @ design))
    fitted[design.max(axis=0) < 1e-9] = 0
    return {name: float(f"{value:.3g}") for name, value in zip(names, fitted, strict=True)}

"""What the models are fitted on: several sights of each eye, and which of their centreline points are the same."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from retivas.core import curves
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc
from retivas.core.types import Findings
from retivas.datasets import Example
from retivas.measure.view import View
from retivas.pipeline import analyze
from retivas.study.registration import register
from retivas.training.errors import spoiling
from retivas.training.errors.causes import Case, cases_of

_COPIES: tuple[spoiling.Change, ...] = (
    spoiling.spoilt,
    spoiling.overlaid,
    spoiling.bled,
    spoiling.faded,
    spoiling.cut,
    spoiling.joined,
)
_SHARE_FOR_CAUSES = 0.3
_ON_LINE, _PARALLEL = 0.006, 0.8
"""Two points are the same if they are this near, in field diameters, and this is the cosine between their lines."""


class Sight:
    """One analysis. Its kind is `photograph`, `label` for an expert's map, or the name of what changed a copy."""

    def __init__(self, findings: Findings, kind: str, name: str) -> None:
        self.kind, self.name, self.graph = kind, name, findings.graph
        self._maps = [zlib.compress(np.ascontiguousarray(plane).data, 1) for plane in (findings.field, findings.av)]
        self._rest = replace(findings, field=np.empty((0, 0), bool), av=np.empty((0, 0), np.uint8))

    @property
    def frame(self) -> Frame:
        return self._rest.frame

    @property
    def disc(self) -> Disc | None:
        return self._rest.landmarks.disc

    @property
    def has_disc(self) -> bool:
        """Whether it is gradable and has a disc, and so a table."""
        return self.disc is not None and self._rest.quality.fault is None

    def findings(self) -> Findings:
        """With its present `graph`. The maps are kept compressed, since a fit holds thousands."""
        shape = self._rest.frame.source_shape
        inside, av = (np.frombuffer(zlib.decompress(plane), np.uint8).reshape(shape) for plane in self._maps)
        return replace(self._rest, field=inside.view(bool), av=av, graph=self.graph)


@dataclass(frozen=True, eq=False)
class Match:
    """How one sight of an eye lies on another, its reference."""

    reference: Sight
    partner: np.ndarray
    """Per point: the same point of the reference's graph, or -1."""
    shown: np.ndarray
    """Per point: whether the reference shows that place, and would have a vessel there if there were one."""
    log_scale: float
    """Of the reference's pixels for each of this sight's."""


@dataclass(eq=False)
class Eye:
    """Each sight that has a reference, with its matches."""

    matches: dict[Sight, list[Match]] = field(default_factory=dict)
    causes: list[Case] = field(default_factory=list)

    def sights(self) -> list[Sight]:
        return list(dict.fromkeys([*self.matches, *(m.reference for own in self.matches.values() for m in own)]))

    def add(self, sight: Sight, reference: Sight, places: np.ndarray, scale: float, *, whole: bool = True) -> None:
        """`places` are the sight's points in the reference's pixels. A reference that is not `whole` lacks twigs."""
        other, partner = reference.findings(), np.full(len(places), -1)
        if len(places) and len(other.graph):
            distance, nearest = KDTree(other.graph.points).query(places)
            lines = curves.tangents(places, sight.graph.starts), curves.tangents(other.graph.points, other.graph.starts)
            same = distance < np.maximum(_ON_LINE * other.frame.side, sight.graph.radius_px * scale)
            partner = np.where(same & (np.abs((lines[0] * lines[1][nearest]).sum(axis=1)) > _PARALLEL), nearest, -1)
        shown = View(other).shows(places) & (whole | (partner >= 0))
        self.matches.setdefault(sight, []).append(Match(reference, partner, shown, float(np.log(scale))))


def eye_of(examples: Sequence[Example], random: np.random.Generator) -> Eye:
    """The photographs of one eye against each other and against any labels, and changed copies against one of them.

    An eye gets one more copy than it has photographs.
    """
    eye, analyses = Eye(), [analyze(example.image) for example in examples]
    sights = [Sight(a.findings, "photograph", e.image.stem) for a, e in zip(analyses, examples, strict=True)]
    for (one, first), (other, second) in combinations(zip(sights, analyses, strict=True), 2):
        if found := register(first.findings, second.findings):
            eye.add(one, other, found.to_follow_up(one.graph.points), found.scale)
            eye.add(other, one, found.to_baseline(other.graph.points), 1 / found.scale)
    for sight, example in zip(sights, examples, strict=True):
        if example.av:
            label = Sight(analyze(example.image, av_mask=example.av).findings, "label", sight.name)
            eye.add(sight, label, sight.graph.points, 1, whole=example.fit_for_width)
    best = max(range(len(sights)), key=lambda number: analyses[number]["zone_coverage"] or 0)
    if (original := analyses[best])["avr"]:
        if random.random() < _SHARE_FOR_CAUSES:
            eye.causes += cases_of(original, random)
        for change in (_COPIES[number] for number in random.permutation(len(_COPIES))[: len(examples) + 1]):
            pixels = change(original, random)
            copy = Sight(analyze(pixels).findings, change.__name__, sights[best].name)
            scale = original.findings.frame.source_shape[0] / len(pixels)
            eye.add(copy, sights[best], (copy.graph.points + 0.5) * scale - 0.5, scale)
    return eye

"""A series of training stages that ends in one model file, and that can be taken up again after a kill."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.random import Generator

from retivas.core.choices import Progress
from retivas.datasets import Example
from retivas.training.checkpoints import Checkpoint, settings_key
from retivas.training.default.corpus import Photo
from retivas.training.default.fit import Draw, Loss, Network, Sample, Stage, fit
from retivas.training.default.squares import Square


@dataclass
class Curriculum:
    output: Path
    seed: int
    effort: float
    """What every stage's steps are multiplied by."""
    progress: Progress
    start: str
    """A digest of the weights that the networks started from."""
    stages: list[Stage] = field(default_factory=list)
    networks: dict[Network, str] = field(default_factory=dict)
    """Each trained network, with a digest of all that it has been through, which its next checkpoint must share."""
    fingerprints: dict[str, None] = field(default_factory=dict)

    def train(
        self, network: Network, stage: Stage, photos: Sequence[Photo], samples: Callable[[], Draw], loss: Loss
    ) -> None:
        """Take a network through one stage, whose `samples` are made out of `photos`."""
        self.fingerprints |= dict.fromkeys(photo.fingerprint for photo in photos)
        stage = replace(stage, steps=max(round(stage.steps * self.effort), 1))
        before = self.networks.get(network, self.start)
        key = settings_key(before, self.seed, [_contents(photo.example) for photo in photos], asdict(stage))
        seed = crc32(f"{self.seed} {stage.name}".encode())
        fit(network, samples, loss, stage, self._checkpoint(stage, key), seed, self.progress)
        self.stages.append(stage)
        self.networks[network] = key

    def record(self) -> dict[str, Any]:
        """Return what the card says of the training."""
        return {"seed": self.seed} | {stage.name: f"{stage.steps} steps of {stage.batch}" for stage in self.stages}

    def finish(self) -> None:
        for stage in self.stages:
            self._checkpoint(stage).remove()

    def _checkpoint(self, stage: Stage, key: str = "") -> Checkpoint:
        return Checkpoint.beside(self.output.with_name(f"{self.output.name}.{stage.name.replace(' ', '-')}"), key)


def crops_of(squares: Sequence[Square], crop: Callable[[Square, Generator], Sample], odds: Sequence[float]) -> Draw:
    """Return what draws a square in proportion to its `odds`, and makes a `crop` of it."""
    chances = np.divide(odds, sum(odds))
    return lambda rng: crop(squares[rng.choice(len(squares), p=chances)], rng)


def _contents(example: Example) -> list[object]:
    """Return what was given, wherever it lies. Labels that a model adds differ between processors, and are left out."""
    return [hashlib.sha256(v.read_bytes()).hexdigest() if isinstance(v, Path) else v for v in astuple(example)]

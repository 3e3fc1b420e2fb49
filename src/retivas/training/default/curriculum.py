"""A series of training stages that ends in one model file, and that can be taken up again after a kill."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from retivas.core.choices import Progress
from retivas.datasets import Example
from retivas.training.checkpoints import Checkpoint, settings_key
from retivas.training.default.corpus import Photo
from retivas.training.default.crops import Cropping, cut
from retivas.training.default.fit import Draw, Loss, Network, Stage, fit
from retivas.training.default.squares import Square


@dataclass
class Curriculum:
    output: Path
    seed: int
    effort: float
    """What every stage's steps are multiplied by."""
    progress: Progress
    key: str = ""
    """A digest of all that came before, so that a checkpoint is used only after the same start."""
    stages: list[Stage] = field(default_factory=list)
    networks: list[Network] = field(default_factory=list)
    """The network that each stage trained."""
    fingerprints: dict[str, None] = field(default_factory=dict)

    def train(self, network: Network, stage: Stage, photos: Sequence[Photo], draw: Draw, loss: Loss) -> None:
        """Take a network through one stage, whose examples `draw` makes out of `photos`."""
        self.fingerprints |= dict.fromkeys(photo.fingerprint for photo in photos)
        stage = replace(stage, steps=max(round(stage.steps * self.effort), 1))
        self.key = settings_key(self.key, self.seed, [_contents(photo.example) for photo in photos], asdict(stage))
        fit(network, draw, loss, stage, self._checkpoint(stage), 10 * self.seed + len(self.stages), self.progress)
        self.stages.append(stage)
        self.networks.append(network)

    def record(self) -> dict[str, Any]:
        """Return what the card says of the training."""
        return {"seed": self.seed} | {stage.name: f"{stage.steps} steps of {stage.batch}" for stage in self.stages}

    def finish(self) -> None:
        for stage in self.stages:
            self._checkpoint(stage).remove()

    def _checkpoint(self, stage: Stage) -> Checkpoint:
        return Checkpoint.beside(self.output.with_name(f"{self.output.name}.{stage.name.replace(' ', '-')}"), self.key)


def crops_of(
    squares: Sequence[Square],
    cropping: Cropping,
    augment: Callable[..., list[np.ndarray]],
    odds: Sequence[float] | None = None,
    **options: object,
) -> Draw:
    """Return what draws a square in proportion to its `odds`, cuts a crop from it, and augments that with `options`."""
    chances = None if odds is None else np.divide(odds, sum(odds))
    changed = partial(augment, **options)

    def draw(rng: Generator) -> list[np.ndarray]:
        return changed(cut(squares[rng.choice(len(squares), p=chances)], cropping, rng), rng)

    return draw


def _contents(example: Example) -> list[object]:
    """Return what was given, wherever it lies. Labels that a model adds differ between processors, and are left out."""
    return [hashlib.sha256(v.read_bytes()).hexdigest() if isinstance(v, Path) else v for v in astuple(example)]

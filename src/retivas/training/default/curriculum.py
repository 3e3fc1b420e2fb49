"""A series of training stages that ends in one model file, and that can be taken up again after a kill."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from retivas.core.types import Fundus, Progress
from retivas.datasets import Example
from retivas.training.checkpoints import Checkpoint, settings_key
from retivas.training.default import corpus
from retivas.training.default.fit import Stage, fit
from retivas.training.default.network import UNet
from retivas.training.default.outliner import Outliner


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
    fingerprints: dict[str, None] = field(default_factory=dict)

    def train(
        self,
        network: UNet | Outliner,
        stage: Stage,
        examples: Sequence[Example],
        square: Callable[[Example, Fundus], np.ndarray],
        odds: Callable[[Example], float] = lambda example: 1.0,
    ) -> None:
        loaded = corpus.load(examples, square, self.progress)
        self.fingerprints |= dict.fromkeys(loaded.fingerprints)
        stage = replace(stage, steps=max(round(stage.steps * self.effort), 1))
        settings = asdict(stage) | {"augment": stage.augment.__name__}
        self.key = settings_key(self.key, self.seed, list(map(_contents, examples)), settings)
        chances, seed = np.array(list(map(odds, examples))), 10 * self.seed + len(self.stages)
        fit(network, loaded.squares, chances, stage, self._checkpoint(stage), seed, self.progress)
        self.stages.append(stage)

    def record(self) -> dict[str, Any]:
        """What the card says of the training."""
        stages = {s.name: f"{s.steps} steps of {s.batch} crops of {s.views.size} px" for s in self.stages}
        return {"seed": self.seed} | stages

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A path for a model that is not final."""
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder) / "draft.onnx"

    def finish(self) -> None:
        for stage in self.stages:
            self._checkpoint(stage).remove()

    def _checkpoint(self, stage: Stage) -> Checkpoint:
        return Checkpoint.beside(self.output.with_name(f"{self.output.name}.{stage.name.replace(' ', '-')}"), self.key)


def _contents(example: Example) -> list[object]:
    """What was given, wherever it lies. Labels that a model adds are left out, as they differ between processors."""
    return [hashlib.sha256(v.read_bytes()).hexdigest() if isinstance(v, Path) else v for v in astuple(example)]

"""The hyperparameters. The paper states none, so all of these are ours."""

from dataclasses import dataclass

from retivas.errors import UsageError


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    steps: int = 9000
    """Of fine-tuning. Each auto-encoder gets a fifteenth as many."""
    pretrain: bool = True
    """If false, start from random weights and spend the auto-encoders' steps on fine-tuning too."""
    field_diameter: int = 544
    patch: int = 16
    stride: int = 4
    hidden: tuple[int, ...] = (384, 256, 256)
    batch: int = 1024
    learning_rate: float = 0.4
    momentum: float = 0.9
    weight_decay: float = 1e-5
    zoom: float = 1.2
    """Patches are magnified or reduced by up to this factor."""
    gain: float = 1.3
    """Their contrast is raised or lowered by up to this factor."""
    noise: float = 0.2
    """The largest standard deviation of the noise added to them."""
    specificity: float = 0.97
    """What t is chosen to give, inside the field of the training photographs."""

    def __post_init__(self) -> None:
        if self.steps < 1 or self.seed < 0:
            raise UsageError(f"steps must be 1 or more and the seed 0 or more, got {self.steps} and {self.seed}")
        if not 1 <= self.stride <= self.patch // 2:
            raise UsageError(f"the stride must be from 1 to {self.patch // 2}, got {self.stride}")

    @property
    def auto_encoder_steps(self) -> int:
        return max(self.steps // 15, 1)

"""Fitting the width model: first to drawn vessels alone, then also to real eyes that it has itself labelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from retivas.core.choices import Progress
from retivas.graph import width_model
from retivas.graph.outlines import FEATURES
from retivas.training.widths import drawn, real
from retivas.training.widths.views import View

_LAYERS = {
    "shape1": (FEATURES, 128),
    "shape2": (128, 128),
    "evidence": (128, 64),
    "camera1": (64, 64),
    "camera2": (64, 32),
    "blur": (32, 1),
    "joint1": (128, 128),
    "context": (32, 128),
    "joint2": (128, 64),
    "width": (64, 2),
}
_DRAWINGS, _EYES, _PLACES = 20, 8, 64
"""In one step. Each eye is seen in two views."""
_RATE = 3e-3
_MEAN_ERROR, _MEAN_DIFFERENCE, _MEAN_REAL_ERROR = 24.0, 30.0, 4.0
"""Errors that a photograph's widths share do not average out, so they cost more: on a drawing, between two views of
an eye, and against the model's own labels."""

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class _Views:
    """Views as tensors, a row each. `seen` is zero where a profile showed no vessel."""

    features: Tensor
    log_width: Tensor
    seen: Tensor
    prominence: Tensor

    @classmethod
    def of(cls, views: Sequence[View]) -> "_Views":
        log_width = torch.tensor(np.array([view.log_width for view in views]))
        features = torch.tensor(np.array([view.features for view in views]))
        prominence = torch.tensor(np.array([view.prominence for view in views], np.float32))
        return cls(features, log_width.nan_to_num(), log_width.isfinite().float(), prominence)

    def estimate(self, weights: Weights, rows: Tensor, places: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Log widths, their log errors, each view's log blur, and which widths there are."""
        at = rows[:, None], places
        seen = self.seen[at]
        # Places were drawn by their prominence already. A random further weight allows for other mixes of vessels.
        shares = seen * self.prominence[at].clamp(min=0.01) ** (1.5 * torch.rand(len(rows), 1) - 0.5)
        shares = shares / shares.sum(1, keepdim=True).clamp(min=1e-6)
        correction, log_error, log_blur = width_model.run(weights, self.features[at].float(), shares[:, None])
        return self.log_width[at] + correction, log_error, log_blur, seen


def fit(
    drawings: Sequence[drawn.Drawing], eyes: Sequence[real.EyeViews], steps: int, seed: int, progress: Progress
) -> dict[str, np.ndarray]:
    """The fitted weights. Two fifths of the `steps` go to the drawings alone."""
    torch.manual_seed(seed)
    weights = {}
    for name, (inputs, outputs) in _LAYERS.items():
        weights[f"{name}_weight"] = (torch.randn(inputs, outputs) * (1 / inputs) ** 0.5).requires_grad_()
        weights[f"{name}_bias"] = torch.zeros(outputs, requires_grad=True)
    anchor = _Anchor(drawings)
    _descend(weights, [anchor], steps * 2 // 5, "drawn vessels", progress)
    _descend(weights, [anchor, _Eyes(eyes, weights)], steps - steps * 2 // 5, "real eyes", progress)
    return {name: weight.detach().numpy().astype(np.float16) for name, weight in weights.items()}


class _Anchor:
    def __init__(self, drawings: Sequence[drawn.Drawing]) -> None:
        drawings = [one for one in drawings if np.isfinite(one.view.log_width).sum() >= 8]
        self.views = _Views.of([one.view for one in drawings])
        self.truth = torch.tensor(np.array([one.true_log_width for one in drawings]))
        self.log_blur = torch.tensor([np.log(one.blur_px / one.view.unit_px) for one in drawings]).float()

    def loss(self, weights: Weights) -> Tensor:
        rows = torch.randint(len(self.truth), (_DRAWINGS,))
        estimate, log_error, log_blur, seen = self.views.estimate(weights, rows, torch.arange(drawn.PLACES))
        miss = estimate - self.truth[rows]
        shared = _MEAN_ERROR * _shared(miss, log_error, seen)
        return _surprise(miss, log_error, seen) + shared + 0.5 * (log_blur - self.log_blur[rows]).abs().mean()


class _Eyes:
    def __init__(self, eyes: Sequence[real.EyeViews], teacher: Weights) -> None:
        self.views = _Views.of([view for eye in eyes for view in (*eye.photographs, *eye.copies)])
        self.photographs = torch.tensor([len(eye.photographs) for eye in eyes])
        self.counts = self.photographs + torch.tensor([len(eye.copies) for eye in eyes])
        self.firsts = self.counts.cumsum(0) - self.counts
        labels = []
        with torch.no_grad():
            for first, count in zip(self.firsts, self.photographs, strict=True):
                rows = first + torch.arange(int(count))
                estimate, _, log_blur, seen = self.views.estimate(teacher, rows, torch.arange(real.PLACES))
                trust = seen * (-4 * log_blur).exp()[:, None]  # the sharpest photograph knows best
                labels.append((estimate * trust).sum(0) / trust.sum(0))
        self.labels = torch.stack(labels)

    def loss(self, weights: Weights) -> Tensor:
        # An eye with repeats is drawn more often, since only those show what real cameras do.
        eyes = torch.multinomial(self.photographs.float() ** 1.5, _EYES, True).repeat(2)
        # Half of the views are the photographs themselves.
        among = torch.where(torch.rand(len(eyes)) < 0.5, self.photographs[eyes], self.counts[eyes])
        rows = self.firsts[eyes] + (torch.rand(len(eyes)) * among).long()
        places = torch.randperm(real.PLACES)[:_PLACES]
        estimate, log_error, _, seen = self.views.estimate(weights, rows, places)
        labels = self.labels[eyes[:, None], places]
        miss, seen = estimate - labels.nan_to_num(), seen * labels.isfinite()
        (one, other), both = estimate.chunk(2), seen[:_EYES] * seen[_EYES:]
        between = _MEAN_DIFFERENCE * _shared(one - other, torch.maximum(*log_error.chunk(2)), both)
        return _surprise(miss, log_error, seen) + _MEAN_REAL_ERROR * _shared(miss, log_error, seen) + between


def _descend(weights: Weights, sources: Sequence[_Anchor | _Eyes], steps: int, stage: str, progress: Progress) -> None:
    optimiser = torch.optim.AdamW(weights.values(), _RATE, weight_decay=0.05, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 100, 1 - step / steps)
        optimiser.zero_grad()
        torch.stack([source.loss(weights) for source in sources]).sum().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 3, foreach=True)
        optimiser.step()
        progress(stage, step + 1, steps)


def _surprise(miss: Tensor, log_error: Tensor, seen: Tensor) -> Tensor:
    """The negative log-likelihood under a Laplace distribution with that standard deviation."""
    log_error = log_error.clamp(min=-4.2)
    return ((2**0.5 * miss.abs() / log_error.exp() + log_error) * seen).sum() / seen.sum().clamp(min=1)


def _shared(miss: Tensor, log_error: Tensor, seen: Tensor) -> Tensor:
    """The size of each view's mean miss, in which doubtful widths count little."""
    trust = seen / (0.06**2 + (2 * log_error.detach()).exp())
    return ((miss.clamp(-0.5, 0.5) * trust).sum(1) / trust.sum(1).clamp(min=1)).abs().mean()

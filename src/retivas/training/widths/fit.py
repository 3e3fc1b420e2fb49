"""Fitting the width model: first to drawn vessels alone, then also to real eyes that it has itself labelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from retivas.core.choices import Progress
from retivas.graph import width_model
from retivas.graph.outlines import FEATURES
from retivas.training.widths import drawn, real
from retivas.training.widths.views import PROBES, View

_LAYERS = {
    "shape1": (FEATURES, 96),
    "shape2": (96, 96),
    "evidence": (96, 48),
    "camera1": (48, 64),
    "camera2": (64, 32),
    "blur": (32, 1),
    "joint1": (96, 96),
    "context": (32, 96),
    "joint2": (96, 64),
    "width": (64, 2),
}
_DRAWINGS, _EYES, _PLACES, _PROBES = 18, 10, 80, 48
"""In one step. Each eye is seen in two views."""
_RATE, _POWER = 3e-3, 3
_MEAN_ERROR, _MEAN_DIFFERENCE, _MEAN_REAL_ERROR = 40.0, 70.0, 14.0
"""Errors that a photograph's widths share do not average out, so they cost more: on a drawing, between two views of
an eye, and against the model's own labels."""

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class _Views:
    """Views as tensors, a row each. `seen` is zero where a profile showed no vessel."""

    features: Tensor
    log_width: Tensor
    seen: Tensor
    probes: Tensor

    @classmethod
    def of(cls, views: Sequence[View]) -> "_Views":
        log_width = torch.tensor(np.array([view.log_width for view in views]))
        features = torch.tensor(np.array([view.features for view in views]))
        probes = torch.tensor(np.array([view.probes for view in views]))
        return cls(features, log_width.nan_to_num(), log_width.isfinite().float(), probes)

    def estimate(self, weights: Weights, rows: Tensor, places: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Log widths, their log errors, each view's log blur, and which widths there are."""
        at = rows[:, None], places
        probes = self.probes[rows[:, None], torch.randperm(PROBES)[:_PROBES]].float()
        shares = torch.full((len(rows), 1, _PROBES), 1 / _PROBES)
        correction, log_error, log_blur = width_model.run(weights, self.features[at].float(), probes, shares)
        return self.log_width[at] + correction, log_error, log_blur, self.seen[at]


def fit(
    drawings: Sequence[drawn.Drawing], eyes: Sequence[real.EyeViews], steps: int, seed: int, progress: Progress
) -> dict[str, np.ndarray]:
    """The fitted weights. A fifth of the `steps` goes to the drawings alone."""
    torch.manual_seed(seed)
    weights = {}
    for name, (inputs, outputs) in _LAYERS.items():
        weights[f"{name}_weight"] = (torch.randn(inputs, outputs) * (1 / inputs) ** 0.5).requires_grad_()
        weights[f"{name}_bias"] = torch.zeros(outputs, requires_grad=True)
    anchor = _Anchor(drawings)
    _descend(weights, [anchor], steps // 5, "drawn vessels", progress)
    real_eyes = _Eyes(eyes, weights)
    _descend(weights, [anchor, real_eyes], steps - steps // 5, "real eyes", progress)
    weights["place"] = real_eyes.place(weights)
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
        self.eyes, labels, sharpness = eyes, [], []
        with torch.no_grad():
            for first, count in zip(self.firsts, self.photographs, strict=True):
                rows = first + torch.arange(int(count))
                estimate, _, log_blur, seen = self.views.estimate(teacher, rows, torch.arange(real.PLACES))
                trust = seen * (-4 * log_blur).exp()[:, None]  # the sharpest photograph knows best
                labels.append((estimate * trust).sum(0) / trust.sum(0))
                sharpness.append(-log_blur.min())
        self.labels = torch.stack(labels)
        ranks = torch.stack(sharpness).argsort().argsort() + 1.0
        self.believed = 4 * (ranks / len(ranks)) ** 3
        """A soft photograph's labels are all too wide, so their size is believed only of the sharpest eyes."""

    def loss(self, weights: Weights) -> Tensor:
        # An eye with repeats is drawn more often, since only those show what real cameras do.
        eyes = torch.multinomial(self.photographs.float() ** 1.5, _EYES, True).repeat(2)
        # One view is a photograph itself, and the other is any.
        among = torch.where(torch.arange(len(eyes)) < _EYES, self.photographs[eyes], self.counts[eyes])
        rows = self.firsts[eyes] + (torch.rand(len(eyes)) * among).long()
        on_arteries = torch.randperm(real.PLACES // 2)[: _PLACES // 2]
        places = torch.cat([on_arteries, on_arteries + real.PLACES // 2])
        estimate, log_error, _, seen = self.views.estimate(weights, rows, places)
        labels = self.labels[eyes[:, None], places]
        miss, seen = estimate - labels.nan_to_num(), seen * labels.isfinite()
        # An equivalent takes the widest vessels, so scatter raises it. It is a power mean that has to agree.
        (one, other), both = (miss + _POWER / 2 * miss.clamp(-0.15, 0.15) ** 2).chunk(2), seen[:_EYES] * seen[_EYES:]
        between = _MEAN_DIFFERENCE * _shared(one - other, torch.maximum(*log_error.chunk(2)), both)
        common = _mean_misses(miss, log_error, seen).reshape(2, -1).mean(0).repeat(2)
        own = miss - common.repeat_interleave(_PLACES // 2).reshape(miss.shape)
        size = _MEAN_REAL_ERROR * (common.abs() * self.believed[eyes].repeat_interleave(2)).mean()
        return _surprise(own, log_error, seen) + size + between

    @torch.no_grad()
    def place(self, weights: Weights) -> Tensor:
        """How the logarithm of a width falls with `FieldCircle.off_centre`, between photographs of one eye."""
        moves, changes = [torch.zeros(1)], [torch.zeros(1)]
        for eye, first in zip(self.eyes, self.firsts, strict=True):
            rows = first + torch.arange(len(eye.photographs))
            estimate, _, _, seen = self.views.estimate(weights, rows, torch.arange(real.PLACES))
            widths, places = estimate + torch.tensor(np.array(eye.log_scales)), torch.tensor(np.array(eye.off_centre))
            for one, other in combinations(range(len(rows)), 2):
                both = (seen[one] * seen[other]).bool()
                moves.append((places[one] - places[other])[both].float())
                changes.append((widths[one] - widths[other])[both].clamp(-0.25, 0.25))
        move = torch.cat(moves)
        return -(move @ torch.cat(changes)) / (move @ move).clamp(min=1e-6)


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
    return _mean_misses(miss, log_error, seen).abs().mean()


def _mean_misses(miss: Tensor, log_error: Tensor, seen: Tensor) -> Tensor:
    """The mean miss of each view's arteries, and then of its veins. Doubtful widths count little."""
    trust = (seen / (0.06**2 + (2 * log_error.detach()).exp())).reshape(2 * len(miss), -1)
    return (miss.clamp(-0.5, 0.5).reshape(trust.shape) * trust).sum(1) / trust.sum(1).clamp(min=200)

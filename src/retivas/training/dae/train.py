"""From labelled photographs to a model file: auto-encoders, fine-tuning, the search for t, and the card."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from retivas.core.choices import Progress
from retivas.datasets import Dataset, Example
from retivas.errors import RetivasError, UsageError
from retivas.evaluation.scores import rates_at
from retivas.model import Card
from retivas.segment.patches import normalise, probability_map, thresholds
from retivas.training.checkpoints import Checkpoint, settings_key
from retivas.training.dae.descent import Loss, one_cycle, optimiser_for, take_step
from retivas.training.dae.network import AutoEncoder, Network, squared_error
from retivas.training.dae.recipe import Recipe
from retivas.training.dae.samples import PatchSampler, Sample, load_sample
from retivas.training.export import exported, write_with_card

T_VALUES = np.arange(20, 251) / 100
CHECKPOINT_SECONDS = 20.0
_STEPS_PER_ROUND = 20
"""Patches are drawn for a round of steps at a time, from that round's own seed."""


def quiet(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def train_dae(
    datasets: Sequence[Dataset],
    output: Path,
    *,
    seed: int | None = None,
    steps: int | None = None,
    progress: Progress | None = None,
    recipe: Recipe | None = None,
    device: str | None = None,
) -> Card:
    """Train on each data set's training examples that have vessel labels, and write the model to `output`.

    `seed` (0 by default) and `steps` replace the recipe's. The same call goes on from where a killed one stopped.
    """
    recipe, progress = recipe or Recipe(), progress or quiet
    recipe = replace(recipe, seed=recipe.seed if seed is None else seed, steps=recipe.steps if steps is None else steps)
    examples = [example for dataset in datasets for example in training_examples(dataset)]
    if output.is_dir():
        raise UsageError(f"{output} is a folder: name the model's file, such as {output / 'model.onnx'}")
    samples = []
    for example in examples:
        samples.append(load_sample(example, recipe.field_diameter))
        progress("reading", len(samples), len(examples))
    return train_on(samples, datasets, output, recipe, progress, device)


def training_examples(dataset: Dataset) -> list[Example]:
    examples = [example for example in dataset.training if example.has_vessels and example.fit_for_width]
    if not examples:
        cause = "no vessel labels for training" if dataset.training else "only test photographs, never trained on"
        raise UsageError(f"{dataset.name} has {cause}")
    return examples


def training_key(datasets: Sequence[Dataset], recipe: Recipe) -> str:
    """The same for the same examples and settings, wherever the files are. The card holds it in place of names."""
    names = [[dataset.name, [example.name for example in training_examples(dataset)]] for dataset in datasets]
    return settings_key(names, asdict(recipe))


def train_on(
    samples: Sequence[Sample],
    datasets: Sequence[Dataset],
    output: Path,
    recipe: Recipe,
    progress: Progress = quiet,
    device: str | None = None,
) -> Card:
    """`train_dae`, given the samples that it would load."""
    where = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    content = [hashlib.sha256(s.green.tobytes() + s.field.tobytes() + s.vessels.tobytes()).hexdigest() for s in samples]
    key = training_key(datasets, recipe)
    checkpoint = Checkpoint.beside(output, settings_key(key, content))
    output.parent.mkdir(parents=True, exist_ok=True)
    precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high" if where.type == "cuda" else precision)
    try:
        network = _fit(PatchSampler(samples, recipe, where), recipe, checkpoint, progress)
    finally:
        torch.set_float32_matmul_precision(precision)
    t, scores = _search_t(network, samples, recipe, progress)
    card = Card(
        name=output.stem,
        recipe="dae",
        description="Vessels only: the sliding-window network of Fan and Mo (2016)"
        + ("" if recipe.pretrain else ", started from random weights"),
        settings={"field_diameter": recipe.field_diameter, "patch": recipe.patch, "stride": recipe.stride, "t": t},
        training={**asdict(recipe), "hidden": list(recipe.hidden), "device": where.type, "key": key},
        data=[
            {"name": one.name, "images": len(training_examples(one)), "credit": one.credit, "terms": one.terms}
            for one in datasets
        ],
        fingerprints=[sample.fingerprint for sample in samples],
        scores=scores,
    )
    example = {"patches": np.zeros((2, recipe.patch**2), np.float32)}
    write_with_card(exported(network, example, ["vessel"], free_axes=[0]), card, output)
    checkpoint.remove()
    return card


def _fit(sampler: PatchSampler, recipe: Recipe, checkpoint: Checkpoint, progress: Progress) -> Network:
    generator = torch.Generator().manual_seed(recipe.seed)
    network = Network(recipe.patch**2, recipe.hidden, generator)
    encoders = [AutoEncoder(network, depth, generator) for depth in range(len(recipe.hidden))]
    everything = nn.ModuleList([network, *encoders]).to(sampler.device)

    def reconstruction(depth: int, patches: Tensor, labels: Tensor) -> Tensor:
        with torch.no_grad():
            inputs = network.features(patches, depth)
        # Sigmoid outputs cannot reach signed contrasts, so the first layer reconstructs them squashed.
        return squared_error(encoders[depth](inputs), torch.cat([inputs if depth else inputs.sigmoid(), labels], dim=1))

    stages: list[tuple[str, nn.Module, Loss, int]] = [
        (f"auto-encoder {depth + 1}", encoder, partial(reconstruction, depth), recipe.auto_encoder_steps)
        for depth, encoder in enumerate(encoders if recipe.pretrain else [])
    ]
    spare = 0 if recipe.pretrain else len(encoders) * recipe.auto_encoder_steps
    stages.append(("fine-tuning", network, lambda x, y: squared_error(network(x), y), recipe.steps + spare))

    optimisers = [optimiser_for(module, recipe) for _, module, _, _ in stages]
    resumed = checkpoint.restore(everything, optimisers)
    rounds, last_save = 0, time.monotonic()
    for (stage, module, loss, steps), optimiser in zip(stages, optimisers, strict=True):
        for first in range(0, steps, _STEPS_PER_ROUND):
            rounds += 1
            if rounds <= resumed:
                continue
            seed = int(np.random.SeedSequence([recipe.seed, rounds]).generate_state(1)[0])
            patches, labels = (x.split(recipe.batch) for x in sampler.draw(_STEPS_PER_ROUND * recipe.batch, seed))
            for step, batch, targets in zip(range(first, steps), patches, labels, strict=False):
                take_step(optimiser, loss(batch, targets), recipe.learning_rate * one_cycle(step, steps))
            if time.monotonic() - last_save >= CHECKPOINT_SECONDS:
                checkpoint.store(rounds, everything, optimisers)
                last_save = time.monotonic()
            progress(stage, min(first + _STEPS_PER_ROUND, steps), steps)
        if not all(weight.isfinite().all() for weight in module.parameters()):
            checkpoint.remove()
            raise RetivasError(f"training diverged in {stage}: lower the learning rate")
    return network


def _search_t(
    network: Network, samples: Sequence[Sample], recipe: Recipe, progress: Progress
) -> tuple[float, dict[str, Any]]:
    """The t whose mean specificity inside the training photographs' fields is nearest the recipe's."""

    @torch.no_grad()
    def predict(patches: np.ndarray) -> np.ndarray:
        return network(torch.from_numpy(patches).to(network.output.weight.device)).cpu().numpy()

    curves = []
    for sample in samples:
        field, image = sample.field, normalise(sample.green, sample.field)
        vessel = probability_map(image, field, predict, patch=recipe.patch, stride=recipe.stride)
        curves.append(rates_at(vessel[field], sample.vessels[field] > 127, thresholds(vessel, field, T_VALUES)))
        progress("choosing t", len(curves), len(samples))
    sensitivity, specificity, _ = np.nanmean(curves, axis=0)
    best = np.abs(specificity - recipe.specificity).argmin()
    scores = {"SE": round(float(sensitivity[best]), 4), "SP": round(float(specificity[best]), 4)}
    return float(T_VALUES[best]), {"training photographs, inside the field": scores}

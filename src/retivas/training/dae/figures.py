"""The paper's figures, drawn from our own models."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from matplotlib.figure import Figure

from retivas.datasets import Example, vessel_mask
from retivas.images import read_photograph
from retivas.model import Model
from retivas.training.dae.outcomes import Outcome, mean_sweep, segment
from retivas.training.dae.train import T_VALUES

_UNITS = 200
_UNITS_ACROSS = 20


def channels(example: Example) -> Figure:
    pixels = read_photograph(example.image).pixels
    panels = {name: pixels[..., index] for index, name in enumerate(("Red", "Green", "Blue"))}
    return _side_by_side(f"The channels of {example.name}", panels)


def weights(models: Mapping[str, Model]) -> Figure:
    """The first units of each model's first layer, each on its own grey scale with zero as mid-grey."""
    panels = {}
    for name, model in models.items():
        (layer,) = (each for each in onnx.load(model.path).graph.initializer if each.name == "hidden.0.weight")
        units, side = onnx.numpy_helper.to_array(layer)[:_UNITS], model.card.settings["patch"]
        tiles = (127.5 + 127.5 * units / np.abs(units).max(axis=1, keepdims=True)).reshape(-1, side, side)
        tiles = np.pad(tiles, ((0, -len(tiles) % _UNITS_ACROSS), (0, 1), (0, 1)), constant_values=255)
        panels[name] = np.block([list(row) for row in tiles.reshape(-1, _UNITS_ACROSS, side + 1, side + 1)])
    return _side_by_side("First-layer weights after fine-tuning", panels, width=7.5)


def sweep(outcomes: Sequence[Outcome]) -> Figure:
    """Mean SE, SP and ACC against t, for one model on the photographs that it was trained on."""
    card = outcomes[0].model.card
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, curve, style in zip(("SE", "SP", "ACC"), mean_sweep(outcomes, "field"), ("-", "--", "-."), strict=True):
        axes.plot(T_VALUES, curve, style, label=name)
    axes.axvline(card.settings["t"], color="grey", linewidth=1, label=f"chosen t = {card.settings['t']}")
    axes.set(xlabel="t (threshold = t x Otsu)", ylabel="Mean inside the field", xlim=T_VALUES[[0, -1]], ylim=(0.5, 1))
    axes.set_title(f"The search for t on the training photographs of {card.name}", parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    return figure


def case(title: str, outcome: Outcome) -> Figure:
    example, scores = outcome.scores.example, outcome.scores.groups["frame"]
    result = segment(example, outcome.model)
    rates = ", ".join(f"{name.upper()} {scores[name]:.4f}" for name in ("se", "sp", "acc") if scores[name] is not None)
    panels = {"Photograph": result.fundus.pixels, "Label": vessel_mask(example) * 255, "retivas": result.mask * 255}
    return _side_by_side(f"{title}: {example.name}. Whole frame: {rates}", panels)


def _side_by_side(title: str, panels: Mapping[str, np.ndarray], width: float = 4.5) -> Figure:
    rows, columns = next(iter(panels.values())).shape[:2]
    figure = Figure(figsize=(width * len(panels), width * rows / columns + 0.7), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, (name, picture) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
        axes.set_title(name)
        axes.set_axis_off()
    return figure

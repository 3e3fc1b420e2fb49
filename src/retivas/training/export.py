"""Writing a network and its card as one ONNX file."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch

from retivas.io.atomic import write_atomically
from retivas.model import CARD_KEY, Card


def export(
    network: torch.nn.Module,
    inputs: dict[str, torch.Tensor],
    outputs: Sequence[str],
    card: Card,
    path: Path,
    free_axes: dict[str, list[int]],
) -> None:
    """Trace `network` on the example `inputs`. `free_axes` lists, per input and output, the axes of any length."""
    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but needs no further package
        torch.onnx.export(
            network.cpu().eval(),
            tuple(inputs.values()),
            traced,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=free_axes,
            opset_version=18,
            dynamo=False,
            do_constant_folding=False,  # which would merge and rename weights that adapting reads back
        )
    write_with_card(traced.getvalue(), card, path)


def write_with_card(content: bytes, card: Card, path: Path) -> None:
    """Write the ONNX model in `content` to `path`, with `card` in place of any that it had."""
    model = onnx.load_from_string(content)
    model.ir_version = 10
    onnx.helper.set_model_props(model, {CARD_KEY: card.to_json()})
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, model.SerializeToString())

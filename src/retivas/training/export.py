"""Writing networks and their card as one ONNX file."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch

from retivas.io.atomic import write_atomically
from retivas.model import CARD_KEY, Card
from retivas.model.session import import_onnxruntime

_OPSET = 18


def exported(
    network: torch.nn.Module, inputs: Mapping[str, np.ndarray], outputs: Sequence[str], free_axes: Sequence[int]
) -> onnx.ModelProto:
    """Return a network as ONNX, traced on the example `inputs`, whose `free_axes` may then have any length."""
    examples, shapes = tuple(map(torch.from_numpy, inputs.values())), torch.export.ShapesCollection()
    for example in examples:
        shapes[example] = dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC)
    with _quietly():
        program = torch.onnx.export(
            network.cpu().eval(),
            examples,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=shapes.dynamic_shapes(network, examples),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes the source file and line of each node, which would tie the file to one machine.
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer):
        del part.metadata_props[:]
    del model.graph.value_info[:]
    return model


def quantised(
    model: onnx.ModelProto, nodes: Sequence[str], samples: Iterator[dict[str, np.ndarray]]
) -> onnx.ModelProto:
    """Return a model whose named nodes compute in 8-bit integers, over the ranges that the input `samples` reach.

    Weights get 7 bits, so that processors without VNNI, which add pairs of products in 16 bits, cannot saturate.
    """
    import_onnxruntime()
    from onnxruntime import quantization

    class Samples(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(samples, None)

    with tempfile.TemporaryDirectory() as folder, _quietly():
        floats, integers = Path(folder, "floats.onnx"), Path(folder, "integers.onnx")
        onnx.save(model, floats)
        quantization.quantize_static(
            floats,
            integers,
            Samples(),
            nodes_to_quantize=list(nodes),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        return onnx.load(integers)


def side_by_side(models: Sequence[onnx.ModelProto]) -> onnx.ModelProto:
    """Return one model that holds several, and runs only those whose first input is not empty."""
    helper = onnx.helper
    nodes, inputs, outputs = [], [], []
    for model in models:
        name, results = model.graph.input[0].name, [output.name for output in model.graph.output]
        graph = onnx.compose.add_prefix_graph(model.graph, f"{name}/")
        del graph.input[:], graph.value_info[:]
        for given in model.graph.input:
            graph.node.insert(0, helper.make_node("Identity", [given.name], [f"{name}/{given.name}"]))
            inputs.append(helper.make_tensor_value_info(given.name, given.type.tensor_type.elem_type, [None] * 4))
        nothing = onnx.numpy_helper.from_array(np.zeros(0, np.float32))
        skipped = helper.make_graph(
            [helper.make_node("Constant", [], [f"no {result}"], value=nothing) for result in results],
            f"no {name}",
            [],
            [helper.make_tensor_value_info(f"no {result}", onnx.TensorProto.FLOAT, None) for result in results],
        )
        nodes += [
            helper.make_node("Size", [name], [f"size of {name}"]),
            helper.make_node("Cast", [f"size of {name}"], [f"has {name}"], to=onnx.TensorProto.BOOL),
            helper.make_node("If", [f"has {name}"], results, then_branch=graph, else_branch=skipped),
        ]
        outputs += [helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None) for result in results]
    whole = helper.make_graph(nodes, "retivas", inputs, outputs)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", _OPSET)])


def write_with_card(model: onnx.ModelProto, card: Card, path: Path) -> None:
    """Write a model to `path`, with `card` in place of any that it had."""
    model.ir_version = 10
    onnx.helper.set_model_props(model, {CARD_KEY: card.to_json()})
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, model.SerializeToString())


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep the exporter's and the quantiser's advice to their own users off our users' screens."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)

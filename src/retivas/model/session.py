"""Opening a model file, and running its networks."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from retivas.errors import UsageError
from retivas.model.card import CARD_FORMAT, CARD_KEY, Card

BUNDLED = ("default", "dae")


@dataclass(frozen=True, eq=False)
class Model:
    path: Path
    sha256: str
    card: Card
    session: Any

    @property
    def inputs(self) -> list[str]:
        return [given.name for given in self.session.get_inputs()]

    @property
    def has_outliner(self) -> bool:
        """A default model of card format 1 has none."""
        return "close_up" in self.inputs

    def run(self, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Run the network on one thread."""
        names = [output.name for output in self.session.get_outputs()]
        return dict(zip(names, self.session.run(names, inputs), strict=True))


def load_model(model: str | Path | Model = "default") -> Model:
    """Open a bundled model by name, or a model file by path. Repeated calls share one session."""
    if isinstance(model, Model):
        return model
    path = Path(__file__).parent / "weights" / f"{model}.onnx" if model in BUNDLED else Path(model)
    if not path.is_file():
        raise UsageError(f"no model {str(model)!r}: give {' or '.join(BUNDLED)}, or the path of a model file")
    status = path.stat()
    return _open(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _open(path: Path, *_version: int) -> Model:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this as it is imported
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # from the second photograph on, it takes 150 MB more and saves no time
    options.log_severity_level = 3
    content = path.read_bytes()
    try:
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's exceptions share no base but this
        raise UsageError(f"{path.name} is not an ONNX model that can be run: {error}") from error
    text = session.get_modelmeta().custom_metadata_map.get(CARD_KEY)
    if text is None:
        raise UsageError(f"{path.name} has no retivas card: it was not written by 'retivas train'")
    values = json.loads(text)
    if values["format"] > CARD_FORMAT:
        raise UsageError(f"{path.name} has card format {values['format']}, which needs a newer retivas")
    return Model(path, hashlib.sha256(content).hexdigest(), Card(**values), session)

"""A model: one ONNX file with its card in the metadata."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from retivas.errors import UsageError

BUNDLED = ("default", "dae")
CARD_KEY = "retivas_card"
CARD_FORMAT = 2


@dataclass(frozen=True)
class Card:
    """What a model needs to be run, and what a user needs to trust and credit it."""

    name: str
    recipe: Literal["dae", "default"]
    description: str
    settings: dict[str, Any]
    """What inference reads: preprocessing and threshold."""
    training: dict[str, Any]
    """Hyperparameters and seed."""
    data: list[dict[str, Any]]
    """A row per data set: `name`, `images` (a count), `credit` and `terms`."""
    fingerprints: list[str]
    """`retivas.images.fingerprint` of each photograph trained on."""
    scores: dict[str, Any] = field(default_factory=dict)
    format: int = CARD_FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self))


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
    path = Path(__file__).parent / "models" / f"{model}.onnx" if model in BUNDLED else Path(model)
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

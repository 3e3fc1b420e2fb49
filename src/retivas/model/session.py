"""Opening a model file, and running its networks."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retivas.errors import UsageError
from retivas.model.card import CARD_FORMAT, CARD_KEY, OLDEST_CARD_FORMAT, Card

if TYPE_CHECKING:
    import numpy as np

BUNDLED = ("default", "dae")


@dataclass(frozen=True, eq=False)
class Model:
    """A model file and its card. The networks are loaded when they are first run."""

    path: Path
    sha256: str
    card: Card

    @cached_property
    def session(self) -> Any:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # from the second photograph on, it takes more memory and saves no time
        # A cohort's worker tells glibc to keep freed memory, so that the networks and NumPy can share it.
        options.enable_cpu_mem_arena = not (sys.platform == "linux" and "MALLOC_MMAP_THRESHOLD_" in os.environ)
        options.log_severity_level = 3
        content = self.path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise UsageError(f"{self.path.name} has changed since it was opened")
        try:
            return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's exceptions share no base but this
            raise UsageError(f"{self.path.name} is not an ONNX model that can be run: {error}") from error

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The name of each input, and its NumPy type."""
        return {given.name: "uint8" if "uint8" in given.type else "float32" for given in self.session.get_inputs()}

    def run(self, inputs: "dict[str, np.ndarray]") -> "dict[str, np.ndarray]":
        """Run the model on one thread, and return its outputs by name."""
        names = [output.name for output in self.session.get_outputs()]
        return dict(zip(names, self.session.run(names, inputs), strict=True))


def load_model(model: str | Path | Model = "default") -> Model:
    """Open a bundled model by name, or a model file by path. Repeated calls share one `Model`.

    This reads only the card, and imports neither NumPy nor onnxruntime.

    Args:
        model: `default`, `dae`, the path of a file that `retivas train` wrote, or a model that is open already.

    Returns:
        The model, whose `card` has its settings, its scores and the data that it learnt from.

    Raises:
        UsageError: There is no such model, or the file is damaged or needs another release.

    >>> load_model("dae").card.recipe
    'dae'
    """
    if isinstance(model, Model):
        return model
    path = Path(__file__).parent / "weights" / f"{model}.onnx" if model in BUNDLED else Path(model)
    if not path.is_file():
        raise UsageError(f"no model {str(model)!r}: give {' or '.join(BUNDLED)}, or the path of a model file")
    status = path.stat()
    return _open(path.resolve(), status.st_mtime_ns, status.st_size)


def import_onnxruntime() -> Any:
    """Return the onnxruntime module, with its telemetry turned off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this as it is imported
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


@lru_cache(maxsize=4)
def _open(path: Path, *_version: int) -> Model:
    content = path.read_bytes()
    # ONNX keeps its metadata last, with each value as plain text just after its key.
    _, key, rest = content.rpartition(CARD_KEY.encode())
    try:
        values, _ = json.JSONDecoder().raw_decode(rest[rest.index(b'{"') :].decode("latin-1") if key else "")
    except ValueError:
        raise UsageError(
            f"{path.name} has no retivas card: it is damaged, or was not written by 'retivas train'"
        ) from None
    if values["format"] > CARD_FORMAT:
        raise UsageError(f"{path.name} has card format {values['format']}, which needs a newer retivas")
    if values["recipe"] == "default" and values["format"] < OLDEST_CARD_FORMAT:
        raise UsageError(
            f"{path.name} was made before retivas 0.4.0, and has no network to outline the disc: "
            "adapt the bundled model again, with 'retivas train --from default'"
        )
    return Model(path, hashlib.sha256(content).hexdigest(), Card(**values))

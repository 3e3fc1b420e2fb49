"""Checkpoints that let a killed training go on: named tensors, a step, and a key for what they were trained on."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from retivas.errors import UsageError
from retivas.io.atomic import write_atomically


def settings_key(*settings: object) -> str:
    """A digest of JSON values: give it everything that a resumed run must share with the first."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    key: str

    @classmethod
    def beside(cls, model: Path, key: str) -> "Checkpoint":
        return cls(model.with_name(f"{model.name}.checkpoint"), key)

    def save(self, step: int, tensors: Mapping[str, torch.Tensor]) -> None:
        copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, safetensors.torch.save(copies, {"step": str(step), "key": self.key}))

    def load(self) -> tuple[int, dict[str, torch.Tensor]]:
        """The step and the tensors, on the CPU: 0 and none if nothing was saved. Another key's are refused."""
        if not self.path.exists():
            return 0, {}
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("key") != self.key:
                    raise UsageError(
                        f"{self.path} was left by a training with other data or settings: "
                        "repeat that command to finish it, or delete the file to start again"
                    )
                return int(metadata["step"]), {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        except safetensors.SafetensorError as error:
            raise UsageError(f"{self.path} is damaged ({error}): delete it to start again") from error

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

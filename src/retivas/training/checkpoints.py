"""Checkpoints that let a killed training go on: named tensors, a step, and a key for what they were trained on."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from retivas.errors import UsageError
from retivas.io.atomic import write_atomically

_FORMAT = "2"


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

    def store(self, step: int, network: torch.nn.Module, optimisers: Sequence[torch.optim.Optimizer]) -> None:
        """Save a network with the state of its optimisers."""
        tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
        for number, optimiser in enumerate(optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
        copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(
            self.path, safetensors.torch.save(copies, {"step": str(step), "key": self.key, "format": _FORMAT})
        )

    def restore(self, network: torch.nn.Module, optimisers: Sequence[torch.optim.Optimizer]) -> int:
        """Put back what `store` saved, and return its step, or 0 if nothing was saved. Another key's is refused."""
        if not self.path.exists():
            return 0
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except safetensors.SafetensorError as error:
            raise UsageError(f"{self.path} is damaged ({error}): delete it to start again") from error
        if (metadata.get("key"), metadata.get("format")) != (self.key, _FORMAT):
            raise UsageError(
                f"{self.path} was left by a training with other data or settings, or by another release: "
                "repeat that command to finish it, or delete the file to start again"
            )
        network.load_state_dict({name: tensors[f"network/{name}"] for name in network.state_dict()})
        for number, optimiser in enumerate(optimisers):
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            state: dict[int, dict[str, torch.Tensor]] = {}
            for owner, *path in (key.split("/") for key in tensors):
                if owner == str(number):
                    saved, weight = tensors["/".join([owner, *path])], weights[int(path[0])]
                    # Fused Adam reads its state in the memory layout of the weight.
                    like = torch.empty_like(weight if saved.shape == weight.shape else saved)
                    state.setdefault(int(path[0]), {})[path[1]] = like.copy_(saved)
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return int(metadata["step"])

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

"""Weights and optimiser state as safetensors, a format that cannot hold code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from vqa_core.errors import UserError
from vqa_core.files import atomic_file


def _write(path: Path, tensors: Mapping[str, Tensor], notes: Any = None) -> None:
    # Copies, because safetensors refuses tensors that share memory, as a GRU's do on a GPU.
    copies = {name: values.detach().to("cpu", copy=True).contiguous() for name, values in tensors.items()}
    with atomic_file(path) as file:
        file.write(save(copies, None if notes is None else {"notes": json.dumps(notes)}))


def _read(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
            return tensors, json.loads((file.metadata() or {}).get("notes", "null"))
    except (SafetensorError, FileNotFoundError) as error:
        raise UserError(
            f"{path} is missing or not a sound safetensors file ({error}). Restore it, or train again."
        ) from error


def _load(model: nn.Module, tensors: dict[str, Tensor], path: Path) -> None:
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise UserError(f"{path} holds the weights of another network: {error!s:.300}") from error


def save_weights(model: nn.Module, path: Path) -> None:
    _write(path, model.state_dict())


def load_weights(model: nn.Module, path: Path) -> None:
    _load(model, _read(path)[0], path)


def save_state(model: nn.Module, optimizer: Optimizer, notes: dict[str, Any], path: Path) -> None:
    """All that training needs to go on. `notes` is plain values."""
    tensors = {f"model/{name}": values for name, values in model.state_dict().items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": values for name, values in moments.items()}
    _write(path, tensors, notes)


def load_state(model: nn.Module, optimizer: Optimizer, path: Path) -> dict[str, Any]:
    tensors, notes = _read(path)
    parts: dict[str, dict[str, Tensor]] = {}
    for key, values in tensors.items():
        owner, _, name = key.partition("/")
        parts.setdefault(owner, {})[name] = values
    _load(model, parts.pop("model", {}), path)
    moments = {int(index): values for index, values in parts.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return notes

"""Generate and benchmark multi-view visual question answering. This module is the public Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from romclevr.config import Config, load_config
    from romclevr.pipeline import generate
    from romclevr.rerender import render
    from romclevr.scene_task import Compute
    from romclevr.verification import verify
    from vqa_core.dataset import Dataset
    from vqa_core.errors import UserError

__all__ = ["Compute", "Config", "Dataset", "UserError", "generate", "load_config", "render", "verify"]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Compute": "romclevr.scene_task",
    "Config": "romclevr.config",
    "Dataset": "vqa_core.dataset",
    "UserError": "vqa_core.errors",
    "generate": "romclevr.pipeline",
    "load_config": "romclevr.config",
    "render": "romclevr.rerender",
    "verify": "romclevr.verification",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'romclevr' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)

"""Where training runs: one device, or the processes that `accelerate launch` or `torchrun` started."""

import os
import re
from datetime import timedelta

import torch
from accelerate import Accelerator, InitProcessGroupKwargs

from vqa_core.errors import UserError

_LONGEST_WAIT = timedelta(hours=12)  # the other processes wait while the first packs features or validates


def start_accelerator(device: str) -> Accelerator:
    """Mixed precision is on for CUDA: bfloat16 where the GPU has it, and else float16."""
    name = device.lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise UserError(f"Unknown device '{device}'. Choose from: auto, cpu, cuda, cuda:N, mps.")
    kind, _, index = name.partition(":")
    gpus = torch.cuda.device_count()
    if (kind == "cuda" and int(index or 0) >= gpus) or (
        kind == "mps" and not torch.backends.mps.is_available()
    ):
        raise UserError(
            f"torch finds no {name} device here. Use --device cpu, or install torch for your GPU."
        )
    if index:
        os.environ["ACCELERATE_TORCH_DEVICE"] = name
    on_cpu = kind == "cpu" or not (gpus or torch.backends.mps.is_available())
    precision = "no"
    if gpus and not on_cpu:
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    patience = InitProcessGroupKwargs(backend="gloo" if on_cpu else "nccl", timeout=_LONGEST_WAIT)
    launched = int(os.environ.get("WORLD_SIZE", 1)) > 1
    return Accelerator(cpu=on_cpu, mixed_precision=precision, kwargs_handlers=[patience] if launched else [])

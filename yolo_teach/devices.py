"""Choose where a network runs."""

import os

import torch

from .errors import InputError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The device named here or in $YOLO_TEACH_DEVICE; otherwise CUDA, Apple's MPS or the CPU, in that order."""
    name = name or os.environ.get("YOLO_TEACH_DEVICE")
    if not name:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"  # under torchrun, a GPU for each process
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"PyTorch cannot use the device {str(name)!r} here; try cpu") from error

"""Choose where a network runs."""

import os
import threading
from contextlib import AbstractContextManager, nullcontext

import torch

from ..errors import InputError

_mps_lock = threading.RLock()


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The device named here or in $YOLO_TEACH_DEVICE; otherwise CUDA, Apple's MPS or the CPU, in that order."""
    name = name or os.environ.get("YOLO_TEACH_DEVICE")
    if not name:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"  # under torchrun, a GPU for each process
    try:
        with one_thread_at_a_time(torch.device(name)):
            return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"PyTorch cannot use the device {str(name)!r} here; try cpu") from error


def one_thread_at_a_time(device: torch.device) -> AbstractContextManager[object]:
    """For a `with` block that uses the device. Two threads on Apple's MPS at once crash the process."""
    return _mps_lock if device.type == "mps" else nullcontext()


def half_precision(device: torch.device) -> torch.autocast | None:
    """For a `with` block of inference, on a device where 16-bit numbers are faster."""
    return torch.autocast("cuda", torch.float16) if device.type == "cuda" else None


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware itself computes with bf16, the 16-bit numbers that have fp32's range."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

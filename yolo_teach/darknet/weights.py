"""Read and write Darknet's .weights: a short header, then float32 numbers in the order of the layers."""

import struct
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..system.files import atomically

NORM = ["norm.weight", "norm.running_mean", "norm.running_var"]


def _arrays(block: nn.Module) -> dict[str, Tensor]:
    """A layer's tensors, in the file's order."""
    state = block.state_dict()
    if "op.weight" not in state:
        return {}
    if "norm.bias" not in state:
        order = ["op.bias", "op.weight"]
    elif isinstance(block.op, nn.Linear):
        order = ["norm.bias", "op.weight", *NORM]
    else:
        order = ["norm.bias", *NORM, "op.weight"]
    return {name: state[name] for name in order}


def read_weights(path: Path, body: nn.Module, partial: bool = False) -> int:
    """Fill a network's layers from the file, and return how many with weights were filled.

    The file must be used up exactly. With `partial` it may end early, between two layers, as a backbone's does.
    """
    blocks = [block for block in body.children() if _arrays(block)]
    with path.open("rb") as file:
        major, minor, _ = struct.unpack("<3i", file.read(12).ljust(12))
        header = 20 if 10 * major + minor >= 2 and major < 1000 and minor < 1000 else 16  # ends with "images seen"
        transposed = major > 1000 or minor > 1000  # the files of 2015 store fully connected weights as [in, out]

        sizes = [4 * sum(each.numel() for each in _arrays(block).values()) for block in blocks]
        ends = [header + total for total in accumulate(sizes)]
        size = path.stat().st_size
        if size not in (ends if partial else ends[-1:]):
            raise InputError(
                f"{path} has {size:,} bytes, but this network's weights take {ends[-1]:,}"
                + (", and none of its layers ends there; check the batch norm and the width" if partial else "")
            )

        file.seek(header)
        filled = blocks[: ends.index(size) + 1]
        for block in filled:
            state = {"norm.num_batches_tracked": torch.tensor(0)} if hasattr(block, "norm") else {}
            for name, blank in _arrays(block).items():
                numbers = torch.from_numpy(np.fromfile(file, "<f4", blank.numel()))
                turn = transposed and name == "op.weight" and isinstance(block.op, nn.Linear)
                state[name] = numbers.view(blank.shape[::-1]).T.contiguous() if turn else numbers.view(blank.shape)
            block.load_state_dict(state, assign=block.get_parameter("op.weight").is_meta)
    return len(filled)


def write_weights(path: Path, body: nn.Module) -> None:
    with atomically(path) as partial, partial.open("wb") as file:
        file.write(struct.pack("<3iq", 0, 2, 0, 0))
        for block in body.children():
            for tensor in _without_tiny_variances(_arrays(block)).values():
                file.write(np.ascontiguousarray(tensor.numpy(force=True), "<f4").data)


def _without_tiny_variances(arrays: dict[str, Tensor]) -> dict[str, Tensor]:
    """The same function, in a form that every Darknet computes alike.

    We and Darknet on a GPU divide by √(variance + 1e-5); Darknet on a CPU by √variance + 1e-6. That matters where
    the variance is small, so those filters are scaled up until it is 1.
    """
    if "norm.running_var" not in arrays:
        return arrays
    weight, mean, variance = (arrays[name] for name in ("op.weight", "norm.running_mean", "norm.running_var"))
    tiny = variance < 0.1
    factor = torch.where(tiny, (variance + 1e-5).rsqrt(), 1)
    return arrays | {
        "op.weight": weight * factor.view(-1, *[1] * (weight.ndim - 1)),
        "norm.running_mean": mean * factor,
        "norm.running_var": torch.where(tiny, 1 - 1e-5, variance),
    }

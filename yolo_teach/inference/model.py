"""A network with its class names and its past. A `Detector` is one, and so is the classifier of pretraining."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import grid_sample

from ..errors import InputError
from ..models.checkpoint import Checkpoint
from ..models.fast import run_fast
from ..models.network import Design, Network
from ..system.devices import half_precision, one_thread_at_a_time


def to_input(image: Image.Image, design: Design) -> Tensor:
    """An image of any shape as the network's input: [3, height, width] from 0 to 1."""
    width, height = design.inner_size(image.size)
    if design.resize == "bicubic":
        image = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
        return torch.from_numpy(np.asarray(image) / np.float32(255)).permute(2, 0, 1)
    pixels = _sampled(np.asarray(image), width, height)
    left = (design.input_size[0] - width) // 2  # the grey bars of a letterbox
    top = (design.input_size[1] - height) // 2
    framed = np.full((3, *design.input_size[::-1]), 0.5, np.float32)
    framed[:, top : top + height, left : left + width] = pixels / 255
    return torch.from_numpy(framed)


def _sampled(array: np.ndarray, width: int, height: int) -> np.ndarray:
    """Darknet's resize, of [H, W, 3] to [3, height, width]: it samples from corner to corner, with no smoothing.

    Nothing here wakes PyTorch's threads, which would go on spinning afterwards and take a core from the fast path.
    """
    places = np.linspace(0, len(array) - 1, height)
    rows = np.union1d(places.astype(int), np.ceil(places).astype(int))  # of a large image, few are needed
    points = np.empty((1, height, width, 2), np.float32)  # x and y, from −1 to 1
    points[..., 0] = np.linspace(-1, 1, width)
    points[..., 1] = np.interp(places, rows, np.linspace(-1, 1, len(rows)))[:, None]
    needed = torch.from_numpy(array[rows].astype(np.float32)).permute(2, 0, 1)[None]
    return grid_sample(needed, torch.from_numpy(points), align_corners=True)[0].numpy()


@dataclass(eq=False, repr=False)
class Model:
    network: Network
    classes: tuple[str, ...]
    origin: str = ""  # the name or file that its weights started from
    trained_on: frozenset[str] = frozenset()  # fingerprints of the images that training saw
    fast: bool = False  # whether its weights are expected to stay as they are, so that the fast path pays
    source_digest: str | None = None  # of the trained weights that it started from, if any

    @property
    def takes_fast_path(self) -> bool:
        return self.fast

    @torch.no_grad()
    def predict(self, pixels: Tensor) -> Tensor:
        """The network's output, on the CPU, for pixels [N, 3, height, width] from 0 to 1."""
        if self.network.body.training:
            self.network.eval()
        with one_thread_at_a_time(self.network.device):
            output = self._in_half_precision(pixels)
            if output is None:
                output = self._forward(pixels)
        if output is None:
            raise InputError(f"{self.origin}: the network's output is not finite; its weights are damaged or diverged")
        return output

    def _in_half_precision(self, pixels: Tensor) -> Tensor | None:
        """None if this device gains nothing by it, or if a number overflowed: fp16 ends at 65,504."""
        autocast = half_precision(self.network.device)
        if autocast is None:
            return None
        with autocast:
            return self._forward(pixels)

    def _forward(self, pixels: Tensor) -> Tensor | None:
        """None if a result is not finite."""
        network = self.network
        features = network.features(pixels.to(network.device))
        if network.device.type == "cuda" and not features.isfinite().all():
            return None  # a two-stage head would hide this, by proposing no region
        output = run_fast(network.body, features) if self.takes_fast_path else network.body(features)
        output = output.float().cpu()
        return output if np.isfinite(output.numpy()).all() else None

    def checkpoint(self) -> Checkpoint:
        network = self.network
        return Checkpoint(network.design, network.grid, self.classes, network.body.state_dict(), self.trained_on)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint that `load` opens."""
        self.checkpoint().write(Path(path))

    def __repr__(self) -> str:
        network = self.network
        outputs = network.grid if network.design.has_S_and_B else f"{network.grid.C} classes"
        return f"{type(self).__name__}({self.origin!r}, {outputs}, {network.design.size} px, on {network.device})"

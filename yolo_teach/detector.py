"""A detector: a network, its class names, and the steps on either side of it."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from .boxes import Detections
from .data.picture import PictureSource, read_picture
from .errors import InputError
from .look import MAX_IOU, THRESHOLD, Look
from .models.checkpoint import Checkpoint
from .models.network import Design, Network


def to_input(picture: Image.Image, design: Design) -> Tensor:
    """Stretch a picture to the network's square, whatever its shape: [3, size, size] from 0 to 1."""
    square = picture.resize((design.size, design.size), Image.Resampling.BICUBIC, reducing_gap=3)
    return torch.from_numpy(np.array(square)).permute(2, 0, 1) / 255


@dataclass(eq=False, repr=False)
class Detector:
    network: Network
    classes: tuple[str, ...]
    origin: str = ""  # the name or file that its weights started from
    trained_on: frozenset[str] = frozenset()  # fingerprints of the pictures that training saw

    def __call__(self, picture: PictureSource, threshold: float = THRESHOLD, max_iou: float = MAX_IOU) -> Detections:
        """The objects in a picture, best first, in pixels of the upright picture."""
        return self.look(picture).detections(threshold, max_iou)

    def look(self, picture: PictureSource) -> Look:
        """Run the network once, and keep all that it said."""
        picture = read_picture(picture)
        tensor = self.predict(to_input(picture, self.network.design)[None])[0]
        return Look(tensor, self.network.grid, self.classes, picture.size)

    @torch.no_grad()
    def predict(self, pixels: Tensor) -> Tensor:
        """Pixels [N, 3, size, size] from 0 to 1, to grid tensors [N, S, S, 5B+C] on the CPU."""
        tensors = self.network.eval()(pixels.to(self.network.device)).cpu()
        if not tensors.isfinite().all():
            raise InputError(f"{self.origin}: the network's output is not finite; its weights are damaged or diverged")
        return tensors

    def checkpoint(self) -> Checkpoint:
        network = self.network
        return Checkpoint(network.design, network.grid, self.classes, network.body.state_dict(), self.trained_on)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint that `load` opens."""
        self.checkpoint().write(Path(path))

    def __repr__(self) -> str:
        return (
            f"Detector({self.origin!r}, {self.network.grid}, {self.network.design.size} px, on {self.network.device})"
        )

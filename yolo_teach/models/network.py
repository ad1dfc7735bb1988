"""What every network has in common."""

import os
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import torch
from torch import Tensor, nn

from ..boxes import Size, pixels_to_window
from ..data.dataset import Dataset
from ..errors import InputError
from ..grid import Grid
from .fast import run_fast

Folder = str | os.PathLike[str] | None
Resize = Literal["bicubic", "darknet", "letterbox"]
MAX_SIZE = 2048


@dataclass(frozen=True, kw_only=True)
class Design:
    """All that it takes to build a network again, except its weights. A checkpoint stores these fields."""

    kind: ClassVar[str]
    has_S_and_B: ClassVar[bool] = False  # YOLOv1 has. Of any other network's `Grid`, only C counts.
    size: int  # images are brought to size × size pixels...
    resize: Resize = "bicubic"  # ...by this method

    def __post_init__(self) -> None:
        if not all(isinstance(side, int) and 32 <= side <= MAX_SIZE for side in self.input_size):
            raise InputError(f"the input size must be from 32 to {MAX_SIZE} pixels, not {self.size}")

    @property
    def input_size(self) -> Size:
        return self.size, self.size

    @property
    def has_frozen_backbone(self) -> bool:
        return False

    @property
    def is_detector(self) -> bool:
        """Those of pretraining are not."""
        return True

    def inner_size(self, image: Size) -> Size:
        """How much of the input an image of that size fills: all of it, unless it is letterboxed between grey bars."""
        if self.resize != "letterbox":
            return self.input_size
        width, height = self.input_size
        across, down = image
        inner_width = min(width, across * height // down)
        inner_height = min(height, down * width // across)
        return max(1, inner_width), max(1, inner_height)

    def window(self, image: Size) -> Tensor:
        """The box [4], in the image's pixels, that the input shows. It takes in the bars."""
        middle = torch.tensor(image) / 2
        growth = torch.tensor(self.input_size) / torch.tensor(self.inner_size(image))
        return torch.cat([middle - growth * middle, middle + growth * middle])

    def to_unit(self, boxes: Tensor, image: Size) -> Tensor:
        """Boxes [..., 4] in an image's pixels, as fractions of the input."""
        return pixels_to_window(boxes, self.window(image))

    def fitted_to(self, dataset: Dataset) -> Self:
        """The design with whatever it takes from the training data, such as anchors."""
        return self

    def resized(self, size: int, grid: Grid) -> Self:
        """The design in which the same weights run on another input size."""
        raise InputError(
            f"this network's weights fit only {self.size} pixels; only one with anchors takes another size"
        )

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> "Network":
        """A network that is ready to train, or with `blank` one whose body is about to be filled from a file."""
        raise NotImplementedError


class Network(nn.Module):
    """RGB pixels [N, 3, size, size] from 0 to 1, to an output for each image: for YOLOv1, [N, S, S, 5B+C].

    Only `body` is trained and saved. If there is a `frozen` part before it, its output for an image never
    changes, so the trainer computes that once.
    """

    def __init__(
        self, design: Design, grid: Grid, body: nn.Module, frozen: nn.Module | None = None, int8: bool = False
    ) -> None:
        super().__init__()
        self.design = design
        self.grid = grid
        self.int8 = int8  # whether the fast path runs the frozen part on 8-bit numbers
        self.frozen = frozen.requires_grad_(False).eval() if frozen else None
        self.body = body

    @property
    def device(self) -> torch.device:
        return next(self.body.parameters()).device

    def train(self, mode: bool = True) -> "Network":
        self.training = mode
        self.body.train(mode)
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        return self.body(self.frozen(pixels) if self.frozen else pixels)

    def features(self, pixels: Tensor) -> Tensor:
        """What the body is given."""
        if not self.frozen:
            return pixels
        return run_fast(self.frozen, pixels, keep=True, int8=self.int8)


def first_guess(grid: Grid) -> Tensor:
    """Biases [S, S, 5B+C] for a last layer: a medium box in the middle of each cell, and no confidence in it."""
    guess = torch.zeros(grid.shape)
    coordinates, _, _ = grid.split(guess)
    coordinates.fill_(0.5)
    return guess


def check_width(width: float) -> float:
    if not 0 < width <= 4:
        raise InputError(f"width multiplies the number of filters, and must be above 0 and at most 4, not {width}")
    return width


def scaled_width(channels: int, width: float) -> int:
    """A head's channels times `width`, as a multiple of 32."""
    return 32 * max(1, round(channels * check_width(width) / 32))

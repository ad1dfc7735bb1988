"""The anchor-free detector: one fine grid, whose cells each predict one box."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from torch import Tensor

from ..anchor_free import CELLS_PER_OBJECT, anchor_free_loss, decode
from ..boxes import Predictions, Size
from ..models import conv_head
from .family import Family, Function, LossWeights
from .output import GridShape, Output


class AnchorFree(Family):
    designs = (conv_head.AnchorFreeDesign,)
    architectures: ClassVar = {"anchor-free": conv_head.design, "anchor-free:": conv_head.design}

    @property
    def recipe(self) -> str:
        return "anchor-free" if self.design.has_frozen_backbone else "anchors"

    def loss(self, network: Function, inputs: Tensor, targets: Tensor, weights: LossWeights) -> dict[str, Tensor]:
        output = network(inputs)
        return anchor_free_loss(output, targets, _side(output))

    def decode(self, output: Tensor) -> Predictions:
        return decode(output, _side(output))

    def read(self, output: Tensor, classes: tuple[str, ...], size: Size) -> "AnchorFreeLook":
        return AnchorFreeLook(output, classes, size)

    def __str__(self) -> str:
        return "Anchor-free"


@dataclass(frozen=True, eq=False, repr=False)
class AnchorFreeLook(Output):
    """An anchor-free detector's output for one image."""

    tensor: Tensor  # [S·S, 5 + C]
    classes: tuple[str, ...]
    size: Size

    @cached_property
    def predictions(self) -> Predictions:
        return decode(self.tensor, _side(self.tensor))

    @property
    def grids(self) -> list[GridShape]:
        S = _side(self.tensor)
        return [GridShape(S, S, 1)]

    @property
    def assignment(self) -> str:
        return f"An object belongs to up to {CELLS_PER_OBJECT} cells inside it: those whose boxes fit it best."

    def __repr__(self) -> str:
        return f"AnchorFreeLook({self.grids[0]} cells, image {self.size[0]}×{self.size[1]})"


def _side(output: Tensor) -> int:
    return math.isqrt(int(output.shape[-2]))

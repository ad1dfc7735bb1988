"""The paper's YOLO VGG-16: the last four convolutions and the fully connected layers of Figure 3, on VGG-16."""

import math
from dataclasses import dataclass

from torch import nn

from ..grid import Grid
from .backbone_design import BackboneDesign
from .layers import Layer, ToGrid, build_layers, initialise
from .network import first_guess, scaled_width
from .yolov1 import TABLES, adjusted, dense


@dataclass(frozen=True, kw_only=True)
class VggDesign(BackboneDesign):
    kind = "vgg"
    has_S_and_B = True
    width: int = 1024

    def head(self, channels: int, side: int, grid: Grid) -> nn.Module:
        _, added = TABLES["yolov1"]
        hidden = [adjusted(layer, self.width / 1024, batch_norm=True) for layer in added]
        table = [Layer("given"), *hidden, dense(math.prod(grid.shape), "linear")]
        head = nn.Sequential(*build_layers(table, self.size, given=[(channels, side)]))
        initialise(head, {-1: ToGrid(grid).inverse(first_guess(grid)[None])[0]})
        return head.append(ToGrid(grid))


def design(size: int = 448, width: float = 1.0, frozen: bool = True) -> VggDesign:
    return VggDesign(backbone="vgg16.tv_in1k", size=size, width=scaled_width(1024, width), frozen=frozen)

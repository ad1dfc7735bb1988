"""The course's model: YOLOv1 on a pretrained backbone. A few convolutions turn its features into the grid."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..grid import Grid
from .backbone_design import BackboneDesign
from .network import Folder, Network, first_guess, scaled_width

PATCHES = "patches"  # in place of a backbone: the 4 × 4 pixels of each patch, as 48 channels


def conv_block(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    """With a stride of 1 it is padded, so that the map keeps its size."""
    padding = kernel // 2 if stride == 1 else 0
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),  # batch norm brings its own bias
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.1),
    )


class Head(nn.Sequential):
    """Features [N, channels, side, side] to the grid tensor [N, S, S, 5B+C].

    The paper ends in fully connected layers, with weights of their own for each cell. Here all cells use the same
    filters, so what one cell learns about dogs, every cell knows.
    """

    def __init__(self, channels: int, side: int, grid: Grid, width: int = 96) -> None:
        k = math.ceil(side / grid.S)  # a cell covers k × k places of the map
        output = nn.Conv2d(2 * width, grid.shape[-1], 1)  # linear, as in the paper: no sigmoid, no softmax
        super().__init__(
            nn.Dropout2d(0.1),
            conv_block(channels, width, 1),
            conv_block(width, width, 3),
            nn.Identity() if side == k * grid.S else nn.Upsample(k * grid.S, mode="bilinear"),
            conv_block(width, 2 * width, k, stride=k),  # from here on, the map is S × S
            conv_block(2 * width, 2 * width, 3),
            conv_block(2 * width, 2 * width, 3),
            output,
        )
        assert output.bias is not None
        with torch.no_grad():
            output.weight.mul_(0.1)
            output.bias.copy_(first_guess(grid)[0, 0])

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).permute(0, 2, 3, 1)


@dataclass(frozen=True, kw_only=True)
class HeadDesign(BackboneDesign):
    kind = "convolutional"
    has_S_and_B = True
    width: int = 96

    def head(self, channels: int, side: int, grid: Grid) -> nn.Module:
        return Head(channels, side, grid, self.width)

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        if self.backbone == PATCHES:
            return Network(self, grid, self.head(48, self.size // 4, grid), frozen=nn.PixelUnshuffle(4))
        return super().build(grid, blank, backbone_folder)


def on_backbone(
    backbone: str, size: int = 448, width: float = 1.0, frozen: bool = True, int8: bool = False
) -> HeadDesign:
    return HeadDesign(backbone=backbone, size=size, width=scaled_width(96, width), frozen=frozen, int8=int8)

"""A small convolutional head for the anchor-free detector, on a pretrained backbone."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..grid import Grid
from .backbone_design import DINO, BackboneDesign
from .network import scaled_width


def conv(inputs: int, outputs: int, kernel: int, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=dilation * (kernel // 2), dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.1, inplace=True),
    )


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class ConvHead(nn.Sequential):
    """Features [N, channels, side, side] to the output [N, S·S, 5 + C], where S = side × upsample.

    Each residual block's filter is dilated twice as far as the last one's, so a cell soon sees a large object whole.
    """

    def __init__(self, channels: int, C: int, width: int, blocks: int, upsample: int) -> None:
        last = nn.Conv2d(width, (5 + C) * upsample**2, 1)
        super().__init__(
            conv(channels, width, 1),
            *(Residual(conv(width, width // 2, 1), conv(width // 2, width, 3, 2**k)) for k in range(blocks)),
            last,
            nn.PixelShuffle(upsample),  # each place on the map gives upsample × upsample cells
        )
        assert last.bias is not None
        with torch.no_grad():
            last.weight.mul_(0.1)
            last.bias.zero_()
            last.bias.view(5 + C, -1)[4] = -4  # nearly every cell is background, so objectness starts low

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).permute(0, 2, 3, 1).flatten(1, 2)


@dataclass(frozen=True, kw_only=True)
class AnchorFreeDesign(BackboneDesign):
    kind = "anchor-free"
    width: int = 96
    blocks: int = 3
    upsample: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.upsample not in (1, 2, 3, 4) or self.blocks > 6:
            raise InputError("upsample is from 1 to 4, and this head has at most 6 blocks")

    def head(self, channels: int, side: int, grid: Grid) -> nn.Module:
        return ConvHead(channels, grid.C, self.width, self.blocks, self.upsample)


def design(
    backbone: str = DINO, size: int = 294, width: float = 1.0, upsample: int = 1, frozen: bool = True
) -> AnchorFreeDesign:
    return AnchorFreeDesign(
        backbone=backbone, size=size, width=scaled_width(96, width), upsample=upsample, frozen=frozen
    )

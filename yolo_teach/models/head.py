"""YOLOv1 on a pretrained backbone, as the paper does with VGG-16: a small head turns features into the grid."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..grid import Grid
from .network import Design, Folder, Network, first_guess


class Head(nn.Module):
    """Features [N, channels, side, side] to the grid tensor [N, S, S, 5B+C].

    The paper ends in two dense layers, so that every cell can use the whole picture. Attention between the cells
    does that job here, with one million weights instead of 212 million.
    """

    def __init__(self, channels: int, side: int, grid: Grid, width: int, blocks: int) -> None:
        super().__init__()
        self.S, self.k = grid.S, math.ceil(side / grid.S)  # a cell covers k × k features
        thin = 3 * width // 5
        self.narrow = nn.Sequential(nn.Linear(channels, thin), nn.LayerNorm(thin), nn.GELU())
        self.to_cells = nn.Sequential(nn.Conv2d(thin, width, self.k, self.k, bias=False), nn.BatchNorm2d(width))
        self.neighbours = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.GELU())
            for _ in range(blocks)
        )
        self.position = nn.Parameter(0.2 * torch.randn(grid.S * grid.S, width))
        self.attention = nn.ModuleList(
            nn.TransformerEncoderLayer(width, width // 32, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(blocks)
        )
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, grid.shape[-1])  # linear, as in the paper: no sigmoid, no softmax
        with torch.no_grad():
            self.output.weight.mul_(0.1)
            self.output.bias.copy_(first_guess(grid)[0, 0])

    def forward(self, features: Tensor) -> Tensor:
        x = self.narrow(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)  # [N, thin, side, side]
        if x.shape[-1] != self.S * self.k:
            x = nn.functional.interpolate(x, size=self.S * self.k, mode="bilinear")
        x = self.to_cells(x)  # [N, width, S, S]
        for block in self.neighbours:
            x = x + block(x)
        x = x.permute(0, 2, 3, 1).flatten(1, 2) + self.position  # [N, S·S, width]
        for layer in self.attention:
            x = layer(x)
        return self.output(self.norm(x)).unflatten(1, (self.S, self.S))


@dataclass(frozen=True, kw_only=True)
class BackboneDesign(Design):
    kind = "backbone"
    backbone: str  # a timm name
    frozen: bool = True
    width: int = 160
    blocks: int = 2
    fingerprint: str = ""  # of the frozen weights: a head is of no use on any others

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width not in range(32, 2049, 32) or self.blocks not in range(17):
            raise InputError("a head's width is a multiple of 32 up to 2048, and it has at most 16 blocks")

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        from .backbone import Backbone  # timm is slow to import, and only this design needs it

        backbone = Backbone(self.backbone, self.size, self.frozen or not blank, backbone_folder).eval()
        with torch.no_grad():
            _, channels, side, _ = backbone(torch.zeros(1, 3, self.size, self.size)).shape
        head = Head(channels, side, grid, self.width, self.blocks)
        if not self.frozen:
            return Network(self, grid, nn.Sequential(backbone, head))
        if self.fingerprint not in ("", backbone.fingerprint):
            raise InputError(f"these are not the {self.backbone} weights that the model was trained on")
        return Network(replace(self, fingerprint=backbone.fingerprint), grid, head, frozen=backbone)

"""YOLOv1 on a pretrained backbone, as the paper does with VGG-16: a small head turns features into the grid."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import InputError
from ..grid import Grid
from .extent import KEY, Picker, Places, likeness
from .network import Design, Folder, Network, first_guess


class Head(nn.Module):
    """Features [N, channels, side, side] to the grid tensor [N, S, S, 5B+C].

    The paper ends in two dense layers, so that every cell can use the whole picture. Attention does that job here,
    with under a million weights instead of 212 million.
    """

    def __init__(self, channels: int, side: int, grid: Grid, width: int, blocks: int) -> None:
        super().__init__()
        k, thin = math.ceil(side / grid.S), 3 * width // 5  # a cell covers k × k patches
        self.grid, self.places = grid, Places(grid.S, grid.S * k)
        self.narrow = nn.Linear(channels, thin + KEY)
        self.patch = nn.Sequential(nn.LayerNorm(thin), nn.GELU())
        self.to_cells = nn.Sequential(nn.Conv2d(thin, width, k, k, bias=False), nn.BatchNorm2d(width))
        self.impression = nn.Linear(15, width)
        self.neighbours = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.GELU()
        )
        self.position = nn.Parameter(0.2 * torch.randn(grid.S * grid.S, width))
        self.attention = nn.ModuleList(
            nn.TransformerEncoderLayer(width, width // 32, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(blocks)
        )
        self.norm = nn.LayerNorm(width)
        self.picker = Picker(width, grid)
        self.mix = nn.Sequential(nn.Linear(width + 6 * grid.B, width), nn.GELU())
        self.output = nn.Linear(width, grid.shape[-1])  # linear, as in the paper: no sigmoid, no softmax
        with torch.no_grad():
            self.output.weight.mul_(0.1)
            self.output.bias.copy_(first_guess(grid)[0, 0])

    def forward(self, features: Tensor) -> Tensor:
        S = self.grid.S
        if features.shape[-1] != self.places.side:
            features = functional.interpolate(features, self.places.side, mode="bilinear")
        features = features.permute(0, 2, 3, 1).contiguous()  # [N, side, side, channels]
        alike, narrowed = likeness(features.detach(), S), self.narrow(features)
        patches, keys = narrowed[..., :-KEY], narrowed[..., -KEY:].flatten(1, 2)

        x = self.to_cells(self.patch(patches).permute(0, 3, 1, 2))  # [N, width, S, S]
        x = x + self.impression(self.places.first_impression(alike)).mT.unflatten(2, (S, S))
        x = (x + self.neighbours(x)).permute(0, 2, 3, 1).flatten(1, 2) + self.position  # [N, S·S, width]
        for layer in self.attention:
            x = layer(x)
        cells = self.norm(x)

        offset, roots, _ = self.places.measure(self.picker(cells, keys, alike, self.places.distance))  # [N, S·S, B, 2]
        clues = torch.cat([offset, offset.abs(), 4 * roots - 2], dim=-1).flatten(2)
        output = self.output(self.mix(torch.cat([cells, clues], dim=-1)))
        # The measured x, y, √w and √h go straight to their places in the output, which only has to correct them.
        measured = functional.pad(torch.cat([offset.tanh() / 2, roots - 0.5], dim=-1), (0, 1)).flatten(2)
        return (output + functional.pad(measured, (0, self.grid.C))).unflatten(1, (S, S))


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
        if grid.S * max(grid.S, side) > 1024:  # each cell is compared with each patch
            raise InputError(f"S={grid.S} on a map of {side}×{side} is too fine for this head; lower S or the size")
        head = Head(channels, side, grid, self.width, self.blocks)
        if not self.frozen:
            return Network(self, grid, nn.Sequential(backbone, head))
        if self.fingerprint not in ("", backbone.fingerprint):
            raise InputError(f"these are not the {self.backbone} weights that the model was trained on")
        return Network(replace(self, fingerprint=backbone.fingerprint), grid, head, frozen=backbone)

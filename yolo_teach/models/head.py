"""YOLOv1 on a pretrained backbone, as the paper does with VGG-16: a small head turns features into the grid."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import InputError
from ..grid import Grid
from .network import Design, Folder, Network, first_guess

KEY = 32  # numbers that describe a patch when the cells look for their object


class Head(nn.Module):
    """Features [N, channels, side, side] to the grid tensor [N, S, S, 5B+C].

    The paper ends in two dense layers, so that every cell can use the whole picture. Attention does that job here,
    with one million weights instead of 212 million.
    """

    def __init__(self, channels: int, side: int, grid: Grid, width: int, blocks: int) -> None:
        super().__init__()
        self.grid, self.k = grid, math.ceil(side / grid.S)  # a cell covers k × k patches
        thin = 3 * width // 5
        self.narrow = nn.Linear(channels, thin + KEY)
        self.patch = nn.Sequential(nn.LayerNorm(thin), nn.GELU())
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
        self.extent = Extent(width, grid, self.k)
        self.mix = nn.Sequential(nn.Linear(width + 6 * grid.B, width), nn.GELU())
        self.output = nn.Linear(width, grid.shape[-1])  # linear, as in the paper: no sigmoid, no softmax
        with torch.no_grad():
            self.output.weight.mul_(0.1)
            self.output.bias.copy_(first_guess(grid)[0, 0])

    def forward(self, features: Tensor) -> Tensor:
        x, side = self.narrow(features.permute(0, 2, 3, 1)), self.grid.S * self.k
        if x.shape[1] != side:
            x = functional.interpolate(x.permute(0, 3, 1, 2), side, mode="bilinear").permute(0, 2, 3, 1)
        patches, keys = x.split([x.shape[-1] - KEY, KEY], dim=-1)  # [N, side, side, thin and KEY]

        x = self.to_cells(self.patch(patches).permute(0, 3, 1, 2))  # [N, width, S, S]
        for block in self.neighbours:
            x = x + block(x)
        x = x.permute(0, 2, 3, 1).flatten(1, 2) + self.position  # [N, S·S, width]
        for layer in self.attention:
            x = layer(x)
        cells = self.norm(x)

        offset, roots = self.extent(cells, keys)  # [N, S·S, B, 2] each
        clues = torch.cat([offset, offset.abs(), 4 * roots - 2], dim=-1).flatten(2)
        output = self.output(self.mix(torch.cat([cells, clues], dim=-1)))
        # The measured √w and √h go straight to their places in the output, which then only has to correct them.
        measured = functional.pad(functional.pad(roots - 0.5, (2, 1)).flatten(2), (0, self.grid.C))
        return (output + measured).unflatten(1, (self.grid.S, self.grid.S))


class Extent(nn.Module):
    """Each predictor attends to the patches of its object, and measures where they lie and how far they spread.

    Learning to pick patches that look alike takes far fewer pictures than learning to turn features into sizes.
    """

    def __init__(self, width: int, grid: Grid, k: int) -> None:
        super().__init__()
        self.grid, self.k = grid, k
        self.query = nn.Linear(width, grid.B * KEY)
        self.nearness = nn.Linear(width, grid.B)  # how much a predictor prefers patches close to its cell
        with torch.no_grad():
            self.query.weight.mul_(0.1)
            self.query.bias.zero_()
            self.nearness.weight.mul_(0.1)
            self.nearness.bias.copy_(torch.linspace(1, 2.5, grid.B))  # so the first starts wide and the last tight

    def forward(self, cells: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Cells [N, S·S, width] and keys [N, side, side, KEY], to offsets in cells and √w, √h: [N, S·S, B, 2] each."""
        S, B, side = self.grid.S, self.grid.B, keys.shape[1]
        keys = functional.layer_norm(keys, [KEY])
        own = functional.avg_pool2d(keys.permute(0, 3, 1, 2), self.k).flatten(2).mT  # what the cell's patches are like
        queries = own[:, :, None] / 2 + self.query(cells).unflatten(-1, (B, KEY))
        likeness = (queries.flatten(1, 2) / KEY**0.5 @ keys.flatten(1, 2).mT).unflatten(1, (S * S, B))

        with torch.autocast(cells.device.type, enabled=False):  # a variance is too fine for half precision
            centres, places = _centres(S, cells.device)[:, None], _centres(side, cells.device)
            distance = (centres - places).square().sum(dim=-1)[:, None]  # [S·S, 1, side·side]
            penalty = self.nearness(cells.float()).exp()[..., None] * distance
            weights = (likeness - penalty.clamp(max=30)).softmax(dim=-1)  # still smaller weights would slow a CPU down
            mean, mean_square = (weights @ torch.cat([places, places**2], dim=1)).chunk(2, dim=-1)
        # Points spread evenly over a width w have the variance w² / 12; and no object is thinner than one patch.
        squared_size = 12 * (mean_square - mean**2).clamp(min=0) + 1 / side**2
        return (mean - centres) * S, squared_size**0.25


def _centres(count: int, device: torch.device) -> Tensor:
    """The (x, y) [count·count, 2] of the middle of each square of a grid, row by row, as shares of the picture."""
    steps = (torch.arange(count, device=device) + 0.5) / count
    return torch.cartesian_prod(steps, steps).flip(1)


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

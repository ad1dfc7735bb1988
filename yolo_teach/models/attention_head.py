"""The head of `voc` and `voc-fast`. Its output is YOLOv1's; its attention, and its measuring of extents, are not."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import InputError
from ..grid import Grid, cell_centres
from .backbone_design import DINO, BackboneDesign
from .extent import KEY, Extent, unlikeness
from .network import first_guess, scaled_width


class AttentionHead(nn.Module):
    """Features [N, channels, side, side] to the grid tensor [N, S, S, 5B+C].

    The paper ends in two fully connected layers, so that every cell can use the whole image. Attention does that job
    here, with under a million weights instead of 212 million.
    """

    def __init__(self, channels: int, side: int, grid: Grid, width: int, blocks: int) -> None:
        super().__init__()
        k = math.ceil(side / grid.S)  # a cell covers k × k patches
        thin = 3 * width // 5
        self.grid = grid
        self.narrow = nn.Linear(channels, thin)
        self.key = nn.Linear(thin, KEY)
        self.patch = nn.Sequential(nn.LayerNorm(thin), nn.GELU())
        self.to_cells = nn.Sequential(nn.Conv2d(thin, width, k, k, bias=False), nn.BatchNorm2d(width))
        self.position = nn.Parameter(0.2 * torch.randn(grid.S * grid.S * width))
        self.before = nn.Sequential(
            *(Block(width, grid.S, attends=number > 0) for number in range(1 + (blocks + 1) // 2))
        )
        self.norm = nn.LayerNorm(width)
        self.extent = Extent(width, grid, grid.S * k)
        self.report = nn.Sequential(nn.Linear(8 * grid.B + thin, width), nn.GELU(), nn.Linear(width, width))
        self.after = nn.Sequential(*(Block(width, grid.S) for _ in range(blocks // 2)), nn.LayerNorm(width))
        self.output = nn.Linear(width, grid.shape[-1])  # linear, as in the paper: no sigmoid, no softmax
        with torch.no_grad():
            self.output.weight.mul_(0.1)
            self.output.bias.copy_(first_guess(grid)[0, 0])

    def forward(self, features: Tensor) -> Tensor:
        S = self.grid.S
        if features.shape[-1] != self.extent.side:
            features = functional.interpolate(features, self.extent.side, mode="bilinear")
        features = features.permute(0, 2, 3, 1).contiguous()  # [N, side, side, channels]
        narrowed = self.narrow(features)
        patches = self.patch(narrowed)
        keys = functional.layer_norm(self.key(narrowed), [KEY]).flatten(1, 2)
        cells = self.to_cells(patches.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)  # [N, S·S, width]
        cells = self.before(cells + self.position.view(S * S, -1))

        # Each cell measures its boxes, and learns what it found: their numbers, and what lies inside the first.
        measures, mask = self.extent(self.norm(cells), keys, unlikeness(features.detach(), S))
        centre, roots, blur = measures.unbind(dim=-2)  # [N, S·S, B, 2] each
        content = (mask / (mask.sum(dim=-1, keepdim=True) + 0.1)) @ patches.flatten(1, 2)
        numbers = torch.cat([centre, centre.abs(), 4 * roots - 2, blur / 2], dim=-1).flatten(2)
        output = self.output(self.after(cells + self.report(torch.cat([numbers, content], dim=-1))))

        # The measured x, y, √w and √h go straight to their places in the output, which only has to correct them.
        measured = functional.pad(torch.cat([centre.tanh() / 2, roots - 0.5], dim=-1), (0, 1)).flatten(2)
        return (output + functional.pad(measured, (0, self.grid.C))).unflatten(1, (S, S))


class Block(nn.Module):
    """Cells [N, S·S, width] consult all the others by attention, and their neighbours by a convolution."""

    nearness: Tensor

    def __init__(self, width: int, S: int, attends: bool = True) -> None:
        super().__init__()
        self.S = S
        self.heads = width // 32
        self.ask = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width)) if attends else None
        self.answer = nn.Linear(width, width) if attends else nn.Identity()
        self.neighbours = nn.Conv2d(width, width, 5, padding=2, groups=width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        distance = (cell_centres(S)[:, None] - cell_centres(S)).norm(dim=-1)
        nearness = -distance * torch.linspace(0, 10, self.heads)[:, None, None]  # each head keeps closer to home
        self.register_buffer("nearness", nearness, persistent=False)

    def forward(self, cells: Tensor) -> Tensor:
        if self.ask:
            query, key, value = self.ask(cells).unflatten(-1, (3, self.heads, 32)).permute(2, 0, 3, 1, 4)
            likeness = query @ key.transpose(-2, -1) / 32**0.5  # [N, heads, S·S, S·S]
            attention = (likeness + self.nearness).softmax(dim=-1)
            cells = cells + self.answer((attention @ value).transpose(1, 2).flatten(2))
        around = self.neighbours(cells.unflatten(1, (self.S, self.S)).permute(0, 3, 1, 2))
        return cells + self.mix(cells + around.permute(0, 2, 3, 1).flatten(1, 2))


@dataclass(frozen=True, kw_only=True)
class AttentionDesign(BackboneDesign):
    kind = "head"
    has_S_and_B = True
    make_head: ClassVar[Callable[..., nn.Module]] = AttentionHead

    def head(self, channels: int, side: int, grid: Grid) -> nn.Module:
        if grid.S * max(grid.S, side) > 1024:  # each cell is compared with each patch
            raise InputError(f"S={grid.S} on a map of {side}×{side} is too fine for this head; lower S or the size")
        return type(self).make_head(channels, side, grid, self.width, self.blocks)


def design(size: int, width: float = 1.0, frozen: bool = True, int8: bool = False) -> AttentionDesign:
    return AttentionDesign(backbone=DINO, size=size, width=scaled_width(160, width), frozen=frozen, int8=int8)

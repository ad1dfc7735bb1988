"""This exists only so that stored checkpoints open: the head of version 0.1. There is nothing to learn here."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..grid import Grid
from .attention_head import AttentionDesign
from .network import first_guess

KEY = 32  # learned numbers that describe a patch


def likeness(features: Tensor, S: int) -> Tensor:
    """The cosine [N, S·S, patches] between each cell's middle patch and every patch of [N, side, side, channels]."""
    k, patches = features.shape[1] // S, features.flatten(1, 2)
    middles = functional.normalize(features[:, k // 2 :: k, k // 2 :: k].flatten(1, 2), dim=-1)
    return middles @ patches.transpose(-2, -1) / patches.norm(dim=-1).clamp(min=1e-3)[:, None]


class Places(nn.Module):
    """Where the cells and the patches are, as shares of the image."""

    cells: Tensor
    patches: Tensor
    distance: Tensor

    def __init__(self, S: int, side: int) -> None:
        super().__init__()
        self.S, self.side = S, side
        for name, count in (("cells", S), ("patches", side)):
            steps = (torch.arange(count) + 0.5) / count
            self.register_buffer(name, torch.cartesian_prod(steps, steps).flip(1), persistent=False)  # (x, y), by rows
        squared = torch.cdist(self.cells, self.patches)[:, None] ** 2  # [S·S, 1, patches]
        self.register_buffer("distance", squared, persistent=False)

    def measure(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For weights [N, S·S, M, patches]: their middle, in cells from the cell's own; their √w and √h; their sum."""
        with torch.autocast(weights.device.type, enabled=False):  # a variance is too fine for half precision
            total = weights.float().sum(dim=-1, keepdim=True) + 1e-3
            moments = weights.float() @ torch.cat([self.patches, self.patches**2], dim=1) / total
        mean, mean_square = moments.chunk(2, dim=-1)
        # Points spread evenly over a width w have the variance w² / 12; and no object is thinner than one patch.
        squared_size = 12 * (mean_square - mean**2).clamp(min=0) + 1 / self.side**2
        return (mean - self.cells[:, None]) * self.S, squared_size**0.25, total

    def first_impression(self, alike: Tensor) -> Tensor:
        """With nothing learned: 15 numbers [N, S·S, 15] on the patches near each cell that are like it, at 3 levels."""
        levels = alike.new_tensor([[0.35], [0.5], [0.65]])
        offset, roots, total = self.measure(
            (20 * (alike[:, :, None] - levels)).sigmoid() * (self.distance / -0.18).exp()
        )
        return torch.cat([offset.clamp(-2, 2), 4 * roots - 2, total.log1p() - 3], dim=-1).flatten(2)


class Picker(nn.Module):
    """Each predictor's attention to the patches: by what they show, how like its cell they are, and how near."""

    def __init__(self, width: int, grid: Grid) -> None:
        super().__init__()
        self.query = nn.Linear(width, grid.B * KEY)
        self.strictness = nn.Linear(width, grid.B)
        self.nearness = nn.Linear(width, grid.B)
        with torch.no_grad():
            for layer in (self.query, self.strictness, self.nearness):
                layer.weight.mul_(0.1)
            self.query.bias.zero_()
            self.strictness.bias.fill_(-1)
            self.nearness.bias.copy_(torch.linspace(1, 2.5, grid.B))  # so the first starts wide and the last tight

    def forward(self, cells: Tensor, keys: Tensor, alike: Tensor, distance: Tensor) -> Tensor:
        """Cells [N, S·S, width] and keys [N, patches, KEY], to weights [N, S·S, B, patches] that add up to 1."""
        queries = self.query(cells).unflatten(-1, (-1, KEY)) / KEY**0.5
        shows = (queries.flatten(1, 2) @ functional.layer_norm(keys, [KEY]).transpose(-2, -1)).unflatten(
            1, queries.shape[1:3]
        )
        like = 8 * (1 + functional.softplus(self.strictness(cells)))[..., None] * alike.clamp(max=0.6)[:, :, None]
        far = self.nearness(cells).float().exp()[..., None] * distance
        return (shows + like - far.clamp(max=30)).softmax(dim=-1)  # still smaller weights would slow a CPU down


class MomentHead(nn.Module):
    """Features [N, channels, side, side] to the grid tensor [N, S, S, 5B+C]."""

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
        x = x + self.impression(self.places.first_impression(alike)).transpose(-2, -1).unflatten(2, (S, S))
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
class MomentDesign(AttentionDesign):
    kind = "backbone"
    make_head = MomentHead

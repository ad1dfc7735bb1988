"""Mark the patches that belong to a cell's object, and measure the box around them.

A good backbone gives the patches of one object features that are alike. Learning to mark them takes far fewer
images than learning to turn features into sizes. No mask is ever given: the paper's loss on the box is enough.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..grid import Grid, cell_centres, middles

KEY = 32  # learned numbers that describe a patch


def unlikeness(features: Tensor, S: int) -> Tensor:
    """How much [N, S·S, patches] each patch of [N, side, side, channels] differs from the one in each cell's middle."""
    k = features.shape[1] // S  # a cell covers k × k patches
    patches = features.flatten(1, 2)
    middle_patches = features[:, k // 2 :: k, k // 2 :: k].flatten(1, 2)
    products = functional.normalize(middle_patches, dim=-1) @ patches.transpose(-2, -1)
    cosine = products / patches.norm(dim=-1).clamp(min=1e-3)[:, None]
    return 10 * (0.6 - cosine).clamp(min=0)


class Extent(nn.Module):
    """Each box predictor marks patches, and then measures what it marked."""

    away: Tensor  # [S·S, 1, 2, side] from each cell's centre to each column and each row of patches

    def __init__(self, width: int, grid: Grid, side: int) -> None:
        super().__init__()
        self.grid = grid
        self.side = side
        self.query = nn.Linear(width, grid.B * KEY)  # what to look for
        self.rules = nn.Linear(width, grid.B * 6)  # strictness, bias, and along x and y narrowness and lean
        with torch.no_grad():
            for layer in (self.query, self.rules):
                layer.weight.mul_(0.1)
                layer.bias.zero_()
            rules = self.rules.bias.view(grid.B, 6)
            rules[:, 0] = 1
            rules[:, 2:4] = torch.linspace(2, 3.5, grid.B)[:, None]  # the first predictor starts wide, the last narrow
        away = middles(side) - cell_centres(grid.S)[:, None, :, None]
        self.register_buffer("away", away, persistent=False)

    def forward(self, cells: Tensor, keys: Tensor, unlike: Tensor) -> tuple[Tensor, Tensor]:
        """From cells [N, S·S, width] and keys [N, patches, KEY]: each box's measures, and the first box's mask.

        The mask [N, S·S, patches] runs from 0 to 1.
        """
        odds = self.mark(cells, keys, unlike)
        first = odds[:, :, 0].flatten(2)
        return self.measure(odds), probability(first)

    def mark(self, cells: Tensor, keys: Tensor, unlike: Tensor) -> Tensor:
        """The odds [N, S·S, B, side, side] that a patch belongs to a predictor's object. Three things count."""
        rules = self.rules(cells).float().unflatten(-1, (self.grid.B, 6, 1))
        strictness, bias, narrowness, lean = rules.split([1, 1, 2, 2], dim=-2)

        # 1. Does the patch show what the predictor looks for?
        queries = self.query(cells).view(len(cells), -1, KEY) / KEY**0.5
        shows = (queries @ keys.transpose(-2, -1)).unflatten(1, (-1, self.grid.B))  # [N, S·S, B, patches]

        # 2. Is it like the patch in the cell's middle?
        logits = shows - strictness[..., 0] * unlike[:, :, None]
        logits = logits.unflatten(-1, (self.side, self.side))

        # 3. Is it near?
        distance = (narrowness.exp() * (self.away - 0.1 * lean) ** 2).clamp(max=20)  # [N, S·S, B, 2, side]
        along_x = distance[..., :1, :]
        along_y = distance[..., 1:, :].transpose(-2, -1)
        logits = logits + (2 * bias - along_x) - along_y
        return logits.clamp(-30, 20).exp()

    def measure(self, odds: Tensor) -> Tensor:
        """[N, S·S, B, 3, 2], along x and y: the centre in cells from the cell's own, √size, and how blurred the box is.

        A column is in the box if any of its patches is marked, and the width is the number of such columns.
        """
        columns = odds.sum(dim=-2)
        rows = odds.sum(dim=-1)
        inside = probability(torch.stack([columns, rows], dim=-2))  # [N, S·S, B, 2, side]
        size = inside.sum(dim=-1) + 0.25  # in patches, and never 0
        centre = self.grid.S * (inside * self.away).sum(dim=-1) / size
        blur = (inside * (1 - inside)).sum(dim=-1)
        return torch.stack([centre, (size / self.side).sqrt(), blur], dim=-2)


def probability(odds: Tensor) -> Tensor:
    return odds / (1 + odds)

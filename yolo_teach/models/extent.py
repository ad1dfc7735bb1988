"""Mark the patches that belong to a cell's object, and measure the box around them.

A good backbone gives the patches of one object features that are alike. Learning to mark them takes far fewer
images than learning to turn features into sizes. No mask is ever given: the paper's loss on the box is enough.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..grid import Grid

KEY = 32  # learned numbers that describe a patch


def middles(count: int) -> Tensor:
    """The middles [count] of equal parts of the stretch from 0 to 1."""
    return (torch.arange(count) + 0.5) / count


def cell_centres(S: int) -> Tensor:
    """(x, y) [S·S, 2], row by row."""
    return torch.cartesian_prod(middles(S), middles(S)).flip(1)


def unlikeness(features: Tensor, S: int) -> Tensor:
    """How much [N, S·S, patches] each patch of [N, side, side, channels] differs from the one in each cell's middle."""
    k, patches = features.shape[1] // S, features.flatten(1, 2)
    own = functional.normalize(features[:, k // 2 :: k, k // 2 :: k].flatten(1, 2), dim=-1)
    cosine = own @ patches.transpose(-2, -1) / patches.norm(dim=-1).clamp(min=1e-3)[:, None]
    return 10 * (0.6 - cosine).clamp(min=0)


class Extent(nn.Module):
    """Each predictor marks patches by what they show, how like its cell they are, and how near."""

    away: Tensor

    def __init__(self, width: int, grid: Grid, side: int) -> None:
        super().__init__()
        self.grid, self.side = grid, side
        self.query, self.rules = nn.Linear(width, grid.B * KEY), nn.Linear(width, grid.B * 6)
        with torch.no_grad():
            for layer in (self.query, self.rules):
                layer.weight.mul_(0.1)
                layer.bias.zero_()
            rules = self.rules.bias.view(grid.B, 6)
            rules[:, 0], rules[:, 2:4] = 1, torch.linspace(2, 3.5, grid.B)[:, None]  # the first starts wide
        away = middles(side) - cell_centres(grid.S)[:, None, :, None]  # [S·S, 1, 2, side] to each column and row
        self.register_buffer("away", away, persistent=False)

    def forward(self, cells: Tensor, keys: Tensor, unlike: Tensor) -> tuple[Tensor, Tensor]:
        """From cells [N, S·S, width] and keys [N, patches, KEY]: each box's measures, and the first box's mask.

        The measures [N, S·S, B, 3, 2] are, along x and y: the centre in cells from the cell's own, the root of the
        size, and how blurred the edges are. The mask [N, S·S, patches] runs from 0 to 1.
        """
        rules = self.rules(cells).float().unflatten(-1, (-1, 6))[..., None]
        strictness, bias, narrowness, lean = rules.split([1, 1, 2, 2], dim=-2)
        queries = self.query(cells).view(len(cells), -1, KEY) / KEY**0.5
        shows = (queries @ keys.transpose(-2, -1)).unflatten(1, (-1, self.grid.B))  # [N, S·S, B, patches]
        far = (narrowness.exp() * (self.away - 0.1 * lean) ** 2).clamp(max=20)  # [N, S·S, B, 2, side]
        logits = (shows - strictness[..., 0] * unlike[:, :, None]).unflatten(-1, (self.side, self.side))
        odds = (logits + (2 * bias - far[..., :1, :]) - far[..., 1:, :].transpose(-2, -1)).clamp(-30, 20).exp()

        # A column is in the box if any of its patches is marked, and the width is the number of such columns.
        line_odds = torch.stack([odds.sum(dim=-2), odds.sum(dim=-1)], dim=-2)  # [N, S·S, B, 2, side] columns, rows
        inside = line_odds / (1 + line_odds)
        size = inside.sum(dim=-1) + 0.25
        centre, blur = self.grid.S * (inside * self.away).sum(dim=-1) / size, (inside * (1 - inside)).sum(dim=-1)
        first = odds[:, :, 0].flatten(2)
        return torch.stack([centre, (size / self.side).sqrt(), blur], dim=-2), first / (1 + first)

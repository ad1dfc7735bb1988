"""Flip cached features from left to right, without running the backbone again.

Swapping a map's columns is not enough: a patch's features also say which way its edges face, and on which side of the
image it lies. That change is nearly linear, so a few flipped images are enough to learn it.
"""

import torch
from torch import Tensor

RANK = 32


def images_needed(side: int) -> int:
    """To learn from, if their maps are that wide. What counts is the number of patches."""
    return min(48, 1 + 21_000 // side**2)


class FeatureFlip:
    def __init__(self, plain: Tensor, flipped: Tensor) -> None:
        """From the features [..., channels] of the same patches, in images and in their flipped copies."""
        before = plain.flatten(0, -2).double()
        change = (flipped - plain).flatten(0, -2).double()
        gram = before.T @ before
        ridge = (0.05 * gram.diagonal().mean() + 1e-9) * torch.eye(len(gram))
        fit = torch.linalg.solve(gram + ridge, before.T @ change)  # least squares: before @ fit ≈ change
        strongest = torch.linalg.eigh(fit.T @ gram @ fit).eigenvectors[:, -RANK:]  # a few directions hold most of it
        self.down = (fit @ strongest).float()
        self.up = strongest.T.float()

    def apply(self, maps: Tensor, which: Tensor) -> None:
        """Change, in place, those [N] of the maps [N, side, side, channels] whose columns were swapped."""
        amounts = (maps @ self.down.to(maps.device)) * which[:, None, None, None]
        maps.view(-1, maps.shape[-1]).addmm_(amounts.flatten(0, 2), self.up.to(maps.device))

"""Inputs for the checks."""

from typing import Any

import torch
from torch import Generator, Tensor


def floats(*values: Any) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def whole(*values: int) -> Tensor:
    return torch.tensor(values, dtype=torch.long)


def flags(*values: int) -> Tensor:
    return torch.tensor(values, dtype=torch.bool)


def pick(generator: Generator, least: int, most: int) -> int:
    return int(torch.randint(least, most + 1, (), generator=generator))


def random_boxes(generator: Generator, *shape: int) -> Tensor:
    """Normalised boxes [*shape, 4] with sides of at least 0.05."""
    corners = torch.rand(*shape, 2, 2, generator=generator).sort(dim=-2).values.flatten(-2)
    return 0.95 * corners + floats(0, 0, 0.05, 0.05)


def near(generator: Generator, boxes: Tensor, count: int) -> Tensor:
    """Boxes [count, 4] that are each a rough copy of one of these."""
    chosen = boxes[torch.randint(len(boxes), (count,), generator=generator)]
    sizes = (chosen[:, 2:] - chosen[:, :2]).repeat(1, 2)
    return chosen + 0.5 * sizes * (torch.rand(count, 4, generator=generator) - 0.5)


def random_hits(generator: Generator, count: int) -> tuple[Tensor, int]:
    """A ranking that gets worse as it goes, and a number of objects that fits it."""
    hits = torch.rand(count, generator=generator) < torch.linspace(0.9, 0.2, count)
    return hits, int(hits.sum()) + pick(generator, 1, 5)

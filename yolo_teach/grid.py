"""YOLOv1's grid: from boxes to an S×S×(5B+C) tensor, and back.

`tensor[row, column]` is one cell. It holds B boxes of five numbers each, then C class probabilities:

    x, y, √w, √h, confidence,   x, y, √w, √h, confidence,   p(class 0), ..., p(class C−1)

x and y place the box's centre inside the cell, from 0 (left, top) to 1. w and h are fractions of the whole
image. The network emits their roots and decoding squares them, so no root is ever taken of a prediction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from .boxes import area, cxcywh_to_xyxy, xyxy_to_cxcywh
from .errors import InputError


class Decoded(NamedTuple):
    """A grid tensor read as boxes and probabilities."""

    unit_boxes: Tensor  # [..., S, S, B, 4] corners; they may reach outside the image
    confidences: Tensor  # [..., S, S, B] Pr(object) × IoU
    class_probs: Tensor  # [..., S, S, C] Pr(class | object), one set for all the boxes of a cell

    @property
    def scores(self) -> Tensor:
        """The paper's equation 1, confidence × class probability, for every box and class: [..., S, S, B, C]."""
        return self.confidences[..., :, None] * self.class_probs[..., None, :]


@dataclass(frozen=True)
class Grid:
    S: int = 7  # cells along each side
    B: int = 2  # boxes that each cell predicts
    C: int = 20  # classes

    def __post_init__(self) -> None:
        if not (1 <= self.S <= 128 and 1 <= self.B <= 32 and 1 <= self.C <= 10_000):
            raise InputError(f"S must be from 1 to 128, B from 1 to 32 and C from 1 to 10,000, not {self}")

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.S, self.S, 5 * self.B + self.C

    def split(self, tensor: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Views of the coordinates [..., S, S, B, 4], confidences [..., S, S, B] and classes [..., S, S, C]."""
        if tensor.shape[-3:] != self.shape:
            raise ValueError(f"{self} needs a tensor whose shape ends in {self.shape}, not {tuple(tensor.shape)}")
        boxes = tensor[..., : 5 * self.B].unflatten(-1, (self.B, 5))
        return boxes[..., :4], boxes[..., 4], tensor[..., 5 * self.B :]

    def cell_of(self, unit_points: Tensor) -> Tensor:
        """The (column, row) [..., 2] under each point (x, y). The right and bottom edges go to the last cell."""
        return (unit_points * self.S).floor().long().clamp(0, self.S - 1)

    def encode(self, unit_boxes: Sequence[Tensor], labels: Sequence[Tensor]) -> tuple[Tensor, int]:
        """The targets [N, S, S, 5B+C] for N images, each given as boxes [K, 4] and class numbers [K].

        An object belongs to the cell that holds its centre. It is written into all B slots with confidence 1,
        because which predictor is responsible is decided later, by the loss. A cell has room for one object:
        **the largest box wins**, and the first among equals. A box with no area is no object.
        Also returns how many boxes were dropped for either reason.
        """
        S, B, N = self.S, self.B, len(unit_boxes)
        boxes, label = torch.cat(list(unit_boxes)).clamp(0, 1), torch.cat(list(labels))
        if ((label < 0) | (label >= self.C)).any():
            raise ValueError(f"class numbers must be from 0 to {self.C - 1}, not {label.unique().tolist()}")
        image = torch.arange(N).repeat_interleave(torch.tensor([len(each) for each in unit_boxes]))

        centre, size = xyxy_to_cxcywh(boxes).chunk(2, dim=-1)  # [K, 2] each
        cell = self.cell_of(centre)
        slot = torch.cat([centre * S - cell, size.sqrt(), torch.ones(len(boxes), 1)], dim=-1)  # [K, 5]
        numbers = torch.cat([slot.repeat(1, B), one_hot(label, self.C)], dim=-1)  # [K, 5B+C]

        address = ((image * S + cell[:, 1]) * S + cell[:, 0]).tolist()
        areas = area(boxes)
        owner: dict[int, int] = {}
        for k in areas.argsort(descending=True, stable=True)[: int((areas > 0).sum())].tolist():
            owner.setdefault(address[k], k)

        targets = numbers.new_zeros(N * S * S, 5 * B + self.C)
        targets[list(owner)] = numbers[list(owner.values())]
        return targets.view(N, *self.shape), len(boxes) - len(owner)

    def unit_boxes(self, coordinates: Tensor) -> Tensor:
        """(x, y, √w, √h) in each cell [..., S, S, B, 4] to corners as fractions of the image."""
        steps = torch.arange(self.S, device=coordinates.device)
        cell = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)[:, :, None]  # [S, S, 1, 2]
        centre = (cell + coordinates[..., :2]) / self.S
        return cxcywh_to_xyxy(torch.cat([centre, coordinates[..., 2:] ** 2], dim=-1))

    def decode(self, tensor: Tensor) -> Decoded:
        """Read a tensor [..., S, S, 5B+C].

        The last layer is linear, so a confidence or a probability can stray outside 0 to 1. It is clipped
        here: otherwise two negative numbers would multiply into a positive score.
        """
        coordinates, confidences, class_probs = self.split(tensor)
        return Decoded(self.unit_boxes(coordinates), confidences.clamp(0, 1), class_probs.clamp(0, 1))

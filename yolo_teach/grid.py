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

from .boxes import Predictions, cxcywh_to_xyxy, largest_last, xyxy_to_cxcywh
from .errors import InputError


def middles(count: int) -> Tensor:
    """The middles [count] of equal parts of the stretch from 0 to 1."""
    return (torch.arange(count) + 0.5) / count


def cell_centres(S: int) -> Tensor:
    """(x, y) [S·S, 2] of an S×S grid's cells, row by row."""
    return torch.cartesian_prod(middles(S), middles(S)).flip(1)


class Decoded(NamedTuple):
    """A grid tensor read as boxes and probabilities."""

    unit_boxes: Tensor  # [..., S, S, B, 4] corners; they may reach outside the image
    confidences: Tensor  # [..., S, S, B] Pr(object) × IoU
    class_probs: Tensor  # [..., S, S, C] Pr(class | object), one set for all the boxes of a cell

    @property
    def scores(self) -> Tensor:
        """The paper's equation 1, confidence × class probability, for every box and class: [..., S, S, B, C]."""
        return self.confidences[..., :, None] * self.class_probs[..., None, :]

    def flat(self) -> Predictions:
        """The same as a list of P = S·S·B predictions, by row, column and box."""
        class_probs = self.class_probs[..., None, :].expand(*self.confidences.shape, -1)
        return Predictions(self.unit_boxes.flatten(-4, -2), self.confidences.flatten(-3), class_probs.flatten(-4, -2))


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

        An object belongs to the cell that holds its centre. It is written as all B boxes, with confidence 1,
        because which predictor is responsible is decided later, by the loss. A cell has room for one object:
        **the largest box wins**, and the first among equals. A box with no area is no object.
        Also returns how many boxes were dropped for either reason.
        """
        targets = torch.zeros(len(unit_boxes), *self.shape)
        for target, boxes, classes in zip(targets, unit_boxes, labels, strict=True):
            self._fill(target, boxes.clamp(0, 1), classes)
        kept = int((targets[..., 4] > 0).sum())
        return targets, sum(map(len, unit_boxes)) - kept

    def _fill(self, target: Tensor, unit_boxes: Tensor, labels: Tensor) -> None:
        """Write one image's objects into its target [S, S, 5B+C]."""
        if ((labels < 0) | (labels >= self.C)).any():
            raise ValueError(f"class numbers must be from 0 to {self.C - 1}, not {labels.unique().tolist()}")
        centre, size = xyxy_to_cxcywh(unit_boxes).chunk(2, dim=-1)  # [K, 2] each
        cells = self.cell_of(centre)
        confidence = torch.ones(len(labels), 1)
        box = torch.cat([centre * self.S - cells, size.sqrt(), confidence], dim=-1)  # [K, 5]
        numbers = torch.cat([box.repeat(1, self.B), one_hot(labels, self.C)], dim=-1)  # [K, 5B+C]

        for k in largest_last(unit_boxes):  # so it overwrites any other in its cell
            column, row = cells[k].tolist()
            target[row, column] = numbers[k]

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

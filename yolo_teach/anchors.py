"""Anchors, from YOLOv2 on: a predictor no longer draws its box freely, but moves and stretches a typical shape.

There is a grid at each scale, and each of its cells has a predictor for each of that scale's anchors. We call one such
predictor a slot. An image's output [P, 5 + C] lists all P slots: scale by scale, then by row, column and anchor.

    tx, ty, tw, th, objectness, class 0, ..., class C−1

    centre = (cell + σ(txy)) / cells        size = anchor × exp(twh)
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .boxes import area, cxcywh_to_xyxy, xyxy_to_cxcywh
from .errors import InputError


def shape_iou(a: Tensor, b: Tensor) -> Tensor:
    """The IoU [...] of widths and heights [..., 2], as if the boxes had one centre."""
    shared = torch.minimum(a, b).prod(dim=-1)
    return shared / (a.prod(dim=-1) + b.prod(dim=-1) - shared)


def mean_best_iou(sizes: Tensor, anchors: Tensor) -> float:
    """How well anchors [k, 2] suit boxes of these sizes [K, 2]: the measure of the YOLOv2 paper's Figure 2."""
    return float(shape_iou(sizes[:, None], anchors).amax(dim=1).mean())


def cluster(sizes: Tensor, k: int, seed: int = 0) -> Tensor:
    """k anchors [k, 2], the smallest first: k-means on sizes [K, 2] by 1 − IoU, the best of five starts."""
    if k < 1 or not len(sizes):
        raise InputError(f"cannot make {k} anchors from {len(sizes)} boxes")
    generator, results = torch.Generator().manual_seed(seed), []
    sizes = sizes[torch.randperm(len(sizes), generator=generator)[:10_000]].float()  # more would change nothing
    for _ in range(5):
        anchors = sizes[torch.randint(len(sizes), (1,), generator=generator)]
        while len(anchors) < k:  # a box that is far from every anchor so far is likely to be the next
            distance = 1 - shape_iou(sizes[:, None], anchors).amax(dim=1)
            anchors = torch.cat([anchors, sizes[torch.multinomial(distance**2 + 1e-9, 1, generator=generator)]])
        for _ in range(50):
            nearest, before = shape_iou(sizes[:, None], anchors).argmax(dim=1), anchors
            counts = nearest.bincount(minlength=k)[:, None]
            anchors = torch.where(counts > 0, torch.zeros(k, 2).index_add(0, nearest, sizes) / counts, anchors)
            if torch.equal(anchors, before):
                break
        results.append(anchors)
    best = max(results, key=lambda anchors: mean_best_iou(sizes, anchors))
    return best[best.prod(dim=1).argsort()]


class Scale(NamedTuple):
    columns: int
    rows: int
    mask: tuple[int, ...]  # which anchors it has
    reach: float = 1.0  # YOLOv4's scale_x_y: above 1, a centre can reach the edge of its cell


class Slots(NamedTuple):
    """What is fixed about each slot."""

    cell: Tensor  # [P, 2] column and row
    cells: Tensor  # [P, 2] of its grid
    anchor: Tensor  # [P, 2] width and height, as fractions of the input
    reach: Tensor  # [P, 1]


@dataclass(frozen=True)
class Anchors:
    version: int  # 2 has a softmax over the classes; 3 and 4 a sigmoid for each
    unit_sizes: tuple[tuple[float, float], ...]
    scales: tuple[Scale, ...]
    C: int
    ignore: float  # a box that overlaps an object by more than this is not punished for its objectness

    @cached_property
    def starts(self) -> list[int]:
        """The first slot of each scale, and at the end P."""
        return [0, *accumulate(scale.rows * scale.columns * len(scale.mask) for scale in self.scales)]

    @cached_property
    def slots(self) -> Slots:
        rows = [
            [column, row, scale.columns, scale.rows, *self.unit_sizes[anchor], scale.reach]
            for scale in self.scales
            for row in range(scale.rows)
            for column in range(scale.columns)
            for anchor in scale.mask
        ]
        return Slots(*torch.tensor(rows).split([2, 2, 2, 1], dim=1))

    def of_cell(self, scale: int, row: int, column: int) -> slice:
        """The slots of one cell."""
        columns, _, mask, _ = self.scales[scale]
        first = self.starts[scale] + (row * columns + column) * len(mask)
        return slice(first, first + len(mask))

    def place(self, slot: int) -> tuple[int, int, int]:
        """A slot's (scale, row, column)."""
        column, row = self.slots.cell[slot].long().tolist()
        return bisect(self.starts, slot) - 1, row, column

    def __str__(self) -> str:
        return f"YOLOv{self.version}: " + ", ".join(f"{s.columns}×{s.rows} cells of {len(s.mask)}" for s in self.scales)

    def unit_boxes(self, t: Tensor, which: Tensor | slice = slice(None)) -> Tensor:
        """Corners [..., 4], as fractions of the input, from tx, ty, tw and th [..., 4] of those slots."""
        cell, cells, anchor, reach = (each.to(t.device)[which] for each in self.slots)
        centre = (cell + reach * t[..., :2].sigmoid() - (reach - 1) / 2) / cells
        return cxcywh_to_xyxy(torch.cat([centre, anchor * t[..., 2:].clamp(-10, 20).exp()], dim=-1))

    def class_probs(self, logits: Tensor) -> Tensor:
        return logits.softmax(dim=-1) if self.version == 2 else logits.sigmoid()

    def assign(self, unit_boxes: Tensor) -> dict[int, int]:
        """The slots that answer for some object among [K, 4], each with its object's number.

        An object goes to the anchor that is most like it in shape, in the cell that holds its centre, at each scale
        that has this anchor. If two objects want one slot, the larger box wins.
        """
        boxes, areas, owner = xyxy_to_cxcywh(unit_boxes), area(unit_boxes), {}
        best = shape_iou(boxes[:, None, 2:], torch.tensor(self.unit_sizes)).argmax(dim=1).tolist()
        centres = boxes[:, :2].tolist()
        for k in areas.argsort(stable=True, descending=True)[: int((areas > 0).sum())].flip(0).tolist():
            for number, (columns, rows, mask, _) in enumerate(self.scales):
                if best[k] in mask:
                    column, row = (
                        min(int(centres[k][0] * columns), columns - 1),
                        min(int(centres[k][1] * rows), rows - 1),
                    )
                    owner[self.of_cell(number, row, column).start + mask.index(best[k])] = k
        return owner

    def encode(self, unit_boxes: Sequence[Tensor], labels: Sequence[Tensor]) -> tuple[Tensor, int]:
        """Targets [N, rows, 6] for N images, and how many objects got no slot.

        A row is a box, its class and its slot. An object with no slot has −1 there, and padding is −1 throughout.
        """
        images, dropped = [], 0
        for boxes, label in zip(unit_boxes, labels, strict=True):
            owner = self.assign(boxes := boxes.clamp(0, 1))
            lost = sorted(set(range(len(boxes))) - set(owner.values()))
            objects, slots = [*owner.values(), *lost], torch.tensor([*owner, *[-1] * len(lost)])
            images.append(torch.cat([boxes[objects], label[objects, None], slots[:, None]], dim=1))
            dropped += len(lost)
        return pad_sequence(images, batch_first=True, padding_value=-1), dropped

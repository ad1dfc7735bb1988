"""One pass of a detector with anchors over one image: what `Look` is to YOLOv1."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..anchors import Anchors
from ..boxes import Detections, Size, area
from ..errors import InputError
from .look import THRESHOLD, Output, check_share

MAX_CANDIDATES = 3000  # of up to two million pairs of a slot and a class


@dataclass(frozen=True, eq=False, repr=False)
class AnchorLook(Output):
    tensor: Tensor  # [P, 5 + C] as the network gave it
    anchors: Anchors
    classes: tuple[str, ...]
    size: Size  # of the upright image
    window: Tensor  # [4] what the network's input showed, in the image's pixels; larger than it if there were bars

    def to_pixels(self, unit_boxes: Tensor) -> Tensor:
        """Fractions [..., 4] of the network's input to pixels of the image."""
        return self.window[:2].repeat(2) + unit_boxes * (self.window[2:] - self.window[:2]).repeat(2)

    def to_unit(self, boxes: Tensor) -> Tensor:
        """The reverse of `to_pixels`."""
        corner, opposite = self.window.view(2, 2).repeat(1, 2)
        return (boxes - corner) / (opposite - corner)

    def boxes(self, which: Tensor | slice = slice(None)) -> Tensor:
        """The boxes [..., 4] of those slots in pixels, cut off at the image's edges."""
        boxes = self.to_pixels(self.anchors.unit_boxes(self.tensor[which, :4], which))
        return boxes.clamp(min=0).minimum(torch.tensor([*self.size, *self.size]))

    @cached_property
    def objectness(self) -> Tensor:
        return self.tensor[:, 4].sigmoid()

    def scores(self, which: Tensor | slice = slice(None)) -> Tensor:
        """Objectness × class probability [..., C]."""
        return self.objectness[which, None] * self.anchors.class_probs(self.tensor[which, 5:])

    def candidates(self, threshold: float = THRESHOLD) -> Detections:
        """Each pair of a slot and a class whose score is above the threshold; at most the best MAX_CANDIDATES."""
        slots = torch.where(self.objectness > check_share("the threshold", threshold))[0]
        boxes, scores = self.boxes(slots), self.scores(slots)
        box, label = torch.where((scores > threshold) & (area(boxes) > 0)[:, None])
        found = Detections(boxes[box], scores[box, label], label, self.classes)
        return found if len(found) <= MAX_CANDIDATES else found[found.scores.topk(MAX_CANDIDATES).indices]

    def best_cell(self, scale: int | None = None) -> tuple[int, int, int]:
        """The (scale, row, column) of the slot with the highest objectness, at any scale or at that one."""
        start, end = (0, None) if scale is None else self.anchors.starts[scale : scale + 2]
        return self.anchors.place(start + int(self.objectness[start:end].argmax()))

    def check_cell(self, scale: int, row: int, column: int) -> None:
        scales = self.anchors.scales
        if not (0 <= scale < len(scales) and 0 <= row < scales[scale].rows and 0 <= column < scales[scale].columns):
            raise InputError(f"{self} has no cell {row}, {column} at scale {scale}")

    def __repr__(self) -> str:
        return f"AnchorLook({self.anchors}, image {self.size[0]}×{self.size[1]})"

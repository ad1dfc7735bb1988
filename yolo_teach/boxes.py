"""Bounding boxes: their arithmetic, the ground truth, a network's predictions, and the detections made from them.

A box is (x1, y1, x2, y2): its top-left and bottom-right corners, with y growing downwards. Coordinates are
continuous, so a box around a whole W×H image is (0, 0, W, H) and its width is x2 − x1, with no "+ 1".
They are pixels of the upright image, unless the name says `unit`: those are normalised to the range 0 to 1.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

Size = tuple[int, int]  # (width, height), as in Pillow


def xyxy_to_cxcywh(boxes: Tensor) -> Tensor:
    """Corners [..., 4] to centre and size [..., 4]."""
    top_left, bottom_right = boxes.split(2, dim=-1)
    return torch.cat([(top_left + bottom_right) / 2, bottom_right - top_left], dim=-1)


def cxcywh_to_xyxy(boxes: Tensor) -> Tensor:
    """Centre and size [..., 4] to corners [..., 4]."""
    centre, size = boxes.split(2, dim=-1)
    return torch.cat([centre - size / 2, centre + size / 2], dim=-1)


def pixels_to_unit(boxes: Tensor, size: Size) -> Tensor:
    """Pixels [..., 4] to fractions of an image of that size."""
    return boxes / boxes.new_tensor([*size, *size])


def unit_to_pixels(unit_boxes: Tensor, size: Size) -> Tensor:
    """Fractions [..., 4] of an image of that size to pixels."""
    return unit_boxes * unit_boxes.new_tensor([*size, *size])


def pixels_to_window(boxes: Tensor, window: Tensor) -> Tensor:
    """Pixels [..., 4] to fractions of a window [4], which is itself a box in those pixels."""
    corner = window[:2].repeat(2)
    size = (window[2:] - window[:2]).repeat(2)
    return (boxes - corner) / size


def window_to_pixels(unit_boxes: Tensor, window: Tensor) -> Tensor:
    """Fractions [..., 4] of a window [4] to pixels."""
    corner = window[:2].repeat(2)
    size = (window[2:] - window[:2]).repeat(2)
    return corner + unit_boxes * size


def area(boxes: Tensor) -> Tensor:
    """Areas [...] of boxes [..., 4]. A box whose corners have crossed has none."""
    width = (boxes[..., 2] - boxes[..., 0]).clamp(min=0)
    height = (boxes[..., 3] - boxes[..., 1]).clamp(min=0)
    return width * height


def largest_last(boxes: Tensor) -> list[int]:
    """The numbers of those boxes [K, 4] that have an area, by growing area. Among equals, the first comes last."""
    areas = area(boxes)
    largest_first = areas.argsort(descending=True, stable=True)
    return largest_first[areas[largest_first] > 0].flip(0).tolist()


def intersection(a: Tensor, b: Tensor) -> Tensor:
    """The area [...] that boxes [..., 4] share, pair by pair."""
    top_left = torch.maximum(a[..., :2], b[..., :2])
    bottom_right = torch.minimum(a[..., 2:], b[..., 2:])
    return area(torch.cat([top_left, bottom_right], dim=-1))


def iou(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union [...] of boxes [..., 4], pair by pair; 0 where neither has any area.

    The shapes broadcast: `iou(a[:, None], b)` compares every box of `a` with every box of `b`.
    """
    shared = intersection(a, b)
    union = area(a) + area(b) - shared
    return shared / torch.where(union > 0, union, 1)


def _check_columns(boxes: Tensor, **columns: Tensor) -> None:
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise ValueError(f"boxes must have shape [K, 4], not {list(boxes.shape)}")
    for name, column in columns.items():
        if column.shape != (len(boxes),):
            raise ValueError(f"{name} must have shape [{len(boxes)}], one for each box, not {list(column.shape)}")


@dataclass(frozen=True, eq=False)
class Truth:
    """The ground truth: the objects that are really in one image."""

    boxes: Tensor  # [K, 4]
    labels: Tensor  # [K] class numbers
    difficult: Tensor  # [K] True where finding the object, or missing it, does not count

    def __post_init__(self) -> None:
        _check_columns(self.boxes, labels=self.labels, difficult=self.difficult)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, which: Tensor | slice) -> "Truth":
        return Truth(self.boxes[which], self.labels[which], self.difficult[which])

    def rows(self) -> list[tuple[list[float], int, bool]]:
        """Each object's box, class number and difficult flag, as plain values."""
        return list(zip(self.boxes.tolist(), self.labels.tolist(), self.difficult.tolist(), strict=True))


class Predictions(NamedTuple):
    """All P boxes that a network predicts, before any threshold."""

    unit_boxes: Tensor  # [..., P, 4] as fractions of the network's input; they may reach outside it
    confidences: Tensor  # [..., P] that the box holds an object
    class_probs: Tensor  # [..., P, C] if it does

    @property
    def scores(self) -> Tensor:
        """Confidence × class probability [..., P, C]."""
        return self.confidences[..., None] * self.class_probs


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """What a detector found in one image. Index it with a mask, row numbers or a slice to keep a part."""

    boxes: Tensor  # [K, 4]
    scores: Tensor  # [K]
    labels: Tensor  # [K] positions in `classes`
    classes: tuple[str, ...]

    def __post_init__(self) -> None:
        _check_columns(self.boxes, scores=self.scores, labels=self.labels)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, which: Tensor | slice | int) -> "Detections":
        rows = [which] if isinstance(which, int) else which
        return Detections(self.boxes[rows], self.scores[rows], self.labels[rows], self.classes)

    @property
    def names(self) -> list[str]:
        """The class name of each detection."""
        return [self.classes[label] for label in self.labels.tolist()]

    def to_list(self) -> list[dict[str, Any]]:
        """Plain rows of `label`, `score` and `box`, ready for JSON or pandas."""
        return [
            {"label": name, "score": round(score, 4), "box": [round(corner, 1) for corner in box]}
            for name, score, box in zip(self.names, self.scores.tolist(), self.boxes.tolist(), strict=True)
        ]

    def __repr__(self) -> str:
        rows = [f"{row['label']:<12} {row['score']:.2f}  {[round(x) for x in row['box']]}" for row in self.to_list()]
        return "\n".join(rows) or "no detections"


def nms(detections: Detections, max_iou: float) -> Detections:
    """Non-maximum suppression, class by class; the survivors come best first.

    Going down from the best score, a box is dropped if its IoU with a kept box of the same class is above
    `max_iou`. Boxes of different classes never suppress each other: a rider and the horse both stay.
    """
    from torchvision.ops import batched_nms  # slow to import, and reading labels does not need it

    return detections[batched_nms(detections.boxes, detections.scores, detections.labels, max_iou)]

"""Copy an object from one image's feature map into another's.

Most training images show their objects apart, so a head learns to box any lump of foreground. Pasting puts
objects of different classes against each other, and it has to learn where one ends.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ...boxes import area, intersection, xyxy_to_cxcywh

MIN_AREA, MAX_AREA = 0.02, 0.35  # of a box that may be pasted, as a fraction of the image
MAX_COVERED = 0.7  # an object that the pasted box covers more than this is no longer a target


class Paste(NamedTuple):
    source: int  # images of the batch
    target: int
    unit_box: Tensor  # the same place in both


def plan_pastes(unit_boxes: list[Tensor], labels: list[Tensor], choices: Tensor) -> list[Paste]:
    """Give each image an object of the next one, and update both lists to match.

    `choices` [N] picks the object by a number from 0 to below 1; a larger number picks none.
    """
    pastes = []
    own_boxes = list(unit_boxes)
    own_labels = list(labels)
    for target in torch.where(choices < 1)[0].tolist():
        source = (target + 1) % len(choices)
        areas = area(own_boxes[source])
        fitting = torch.where((areas > MIN_AREA) & (areas < MAX_AREA))[0]
        if len(fitting) and source != target:
            k = fitting[int(choices[target] * len(fitting))]
            box = own_boxes[source][k]
            below = own_boxes[target]
            visible = intersection(below, box) <= MAX_COVERED * area(below)
            unit_boxes[target] = torch.cat([below[visible], box[None]])
            labels[target] = torch.cat([own_labels[target][visible], own_labels[source][k, None]])
            pastes.append(Paste(source, target, box))
    return pastes


def apply_pastes(maps: Tensor, pastes: list[Paste]) -> None:
    """Change maps [N, channels, side, side] in place."""
    masks = [_object_mask(maps[paste.source], paste.unit_box) for paste in pastes]
    pieces = [maps[paste.source][:, mask] for paste, mask in zip(pastes, masks, strict=True)]  # before any changes
    for paste, mask, piece in zip(pastes, masks, pieces, strict=True):
        maps[paste.target][:, mask] = piece


def _object_mask(features: Tensor, unit_box: Tensor) -> Tensor:
    """The patches [side, side] in the box that are more like its middle than like its surroundings."""
    x, y, width, height = xyxy_to_cxcywh(unit_box).tolist()
    steps = (torch.arange(features.shape[-1], device=features.device) + 0.5) / features.shape[-1]
    reach = 2 * torch.maximum((steps - x).abs() / width, (steps[:, None] - y).abs() / height)  # 1 on the box's edge
    middle = (-3 * reach**2).exp() * (reach < 1)
    around = ((reach >= 1) & (reach < 2)).float()
    middle, around = (each.flatten() / each.sum().clamp(min=1e-3) for each in (middle, around))
    likeness = (features.flatten(1) @ (middle - around)) @ features.flatten(1)
    return (reach < 1) & (likeness > likeness @ (middle + around) / 2).view_as(reach)

"""YOLOv1's loss: equation 3 of the paper, as five sums of squared errors."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from .boxes import iou, xyxy_to_cxcywh
from .grid import Grid


class Loss(NamedTuple):
    """The five terms, each with its λ applied, summed over the cells and averaged over the images."""

    centre: Tensor
    size: Tensor
    object: Tensor
    no_object: Tensor
    classes: Tensor

    @property
    def total(self) -> Tensor:
        return self.centre + self.size + self.object + self.no_object + self.classes


def responsible_predictor(predicted_unit_boxes: Tensor, true_unit_boxes: Tensor) -> Tensor:
    """Which of each cell's B boxes [..., B, 4] answers for its object: [...], from 0 to B − 1.

    The one with the highest IoU. If none touches the object, the nearest in centre and size, as in Darknet.
    """
    overlaps = iou(predicted_unit_boxes, true_unit_boxes)
    differences = xyxy_to_cxcywh(predicted_unit_boxes) - xyxy_to_cxcywh(true_unit_boxes)
    distances = differences.square().sum(dim=-1)
    return torch.where(overlaps.amax(dim=-1) > 0, overlaps.argmax(dim=-1), distances.argmin(dim=-1))


def yolo_loss(
    prediction: Tensor, target: Tensor, grid: Grid, lambda_coord: float = 5.0, lambda_noobj: float = 0.5
) -> Loss:
    """Compare a network's output with the targets from `Grid.encode`, both [N, S, S, 5B+C]."""
    if prediction.ndim != 4 or prediction.shape != target.shape:
        raise ValueError(f"expected two tensors [N, S, S, 5B+C], not {list(prediction.shape)}, {list(target.shape)}")
    coordinates, confidence, class_probs = grid.split(prediction)
    true_coordinates, has_object, true_classes = grid.split(target)

    # Who is responsible, and the IoU that its confidence should equal, are targets: no gradient flows into them.
    with torch.no_grad():
        boxes = grid.unit_boxes(coordinates)  # [N, S, S, B, 4]
        true_boxes = grid.unit_boxes(true_coordinates)
        overlap = iou(boxes, true_boxes)  # [N, S, S, B]
        chosen = one_hot(responsible_predictor(boxes, true_boxes), grid.B)

    # The paper's three masks
    obj_i = has_object[..., 0]  # [N, S, S] 1 where cell i holds an object
    obj_ij = has_object * chosen  # [N, S, S, B] 1 where its predictor j is responsible for that object
    noobj_ij = 1 - obj_ij  # every other predictor, in an occupied cell too

    x, y, root_w, root_h = ((coordinates - true_coordinates) ** 2).unbind(dim=-1)  # squared errors [N, S, S, B]
    class_errors = ((class_probs - true_classes) ** 2).sum(dim=-1)  # [N, S, S]
    N = len(prediction)
    return Loss(
        centre=lambda_coord * (obj_ij * (x + y)).sum() / N,
        size=lambda_coord * (obj_ij * (root_w + root_h)).sum() / N,
        object=(obj_ij * (confidence - overlap) ** 2).sum() / N,
        no_object=lambda_noobj * (noobj_ij * confidence**2).sum() / N,
        classes=(obj_i * class_errors).sum() / N,
    )

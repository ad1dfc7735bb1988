"""YOLOv1's loss: equation 3 of the paper, as five sums of squared errors."""

from typing import NamedTuple

import torch
from torch import Tensor

from .boxes import iou, xyxy_to_cxcywh
from .grid import Grid


class Loss(NamedTuple):
    """The five terms, each with its λ applied, summed over the cells and averaged over the pictures."""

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
    distances = (xyxy_to_cxcywh(predicted_unit_boxes) - xyxy_to_cxcywh(true_unit_boxes)).square().sum(-1)
    return torch.where(overlaps.amax(-1) > 0, overlaps.argmax(-1), distances.argmin(-1))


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
        boxes, true_boxes = grid.unit_boxes(coordinates), grid.unit_boxes(true_coordinates)  # [N, S, S, B, 4]
        overlap = iou(boxes, true_boxes)  # [N, S, S, B]
        chosen = responsible_predictor(boxes, true_boxes)[..., None] == torch.arange(grid.B, device=target.device)
        responsible = has_object * chosen  # [N, S, S, B] the paper's 1_ij^obj
        occupied = has_object[..., :1]  # [N, S, S, 1] the paper's 1_i^obj

    error = (coordinates - true_coordinates) ** 2  # [N, S, S, B, 4] in x, y, √w, √h
    N = len(prediction)
    return Loss(
        centre=lambda_coord * (responsible[..., None] * error[..., :2]).sum() / N,
        size=lambda_coord * (responsible[..., None] * error[..., 2:]).sum() / N,
        object=(responsible * (confidence - overlap) ** 2).sum() / N,
        # Every other box, the loser in an occupied cell included.
        no_object=lambda_noobj * ((1 - responsible) * confidence**2).sum() / N,
        classes=(occupied * (class_probs - true_classes) ** 2).sum() / N,
    )

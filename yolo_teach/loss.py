"""YOLOv1's loss: equation 3 of the paper, as five sums of squared errors."""

from typing import NamedTuple

import torch
from torch import Tensor

from .boxes import cxcywh_to_xyxy, iou, xyxy_to_cxcywh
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
    return _contest(predicted_unit_boxes, true_unit_boxes)[0]


def _contest(predicted_unit_boxes: Tensor, true_unit_boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The responsible predictor [...], and its IoU [...]."""
    overlap, best = iou(predicted_unit_boxes, true_unit_boxes).max(dim=-1)
    distances = xyxy_to_cxcywh(predicted_unit_boxes - true_unit_boxes).square().sum(-1)
    return torch.where(overlap > 0, best, distances.argmin(-1)), overlap


def yolo_loss(
    prediction: Tensor, target: Tensor, grid: Grid, lambda_coord: float = 5.0, lambda_noobj: float = 0.5
) -> Loss:
    """Compare a network's output with the targets from `Grid.encode`, both [N, S, S, 5B+C]."""
    if prediction.ndim != 4 or prediction.shape != target.shape:
        raise ValueError(f"expected two tensors [N, S, S, 5B+C], not {list(prediction.shape)}, {list(target.shape)}")
    # Four of the five terms concern only the K cells that hold an object: the paper's 1_i^obj.
    cells, true_cells = prediction.flatten(0, 2), target.flatten(0, 2)
    occupied = torch.where(true_cells[:, 4] > 0)[0]
    own, true = cells.index_select(0, occupied), true_cells[occupied]  # [K, 5B+C]
    boxes, true_box = own[:, : 5 * grid.B].unflatten(1, (grid.B, 5)), true[:, None, :5]  # [K, B, 5], [K, 1, 5]

    # Who is responsible, and the IoU that its confidence should equal, are targets: no gradient flows into them.
    with torch.no_grad():
        chosen, overlap = _contest(_from_cell(boxes, grid.S), _from_cell(true_box, grid.S))  # [K] each
        # That box is the paper's 1_ij^obj. Every other is idle, the loser in an occupied cell included.
        idle = cells.new_ones(len(cells), grid.B)
        idle[occupied, chosen] = 0

    responsible = boxes.gather(1, chosen.view(-1, 1, 1).expand(-1, 1, 5))[:, 0]  # [K, 5]
    error = ((responsible - torch.cat([true[:, :4], overlap[:, None]], dim=1)) ** 2).sum(dim=0)
    x, y, root_w, root_h, confidence = error / (N := len(prediction))
    return Loss(
        centre=lambda_coord * (x + y),
        size=lambda_coord * (root_w + root_h),
        object=confidence,
        no_object=lambda_noobj / N * (idle * cells[:, 4 : 5 * grid.B : 5] ** 2).sum(),
        classes=((own - true)[:, 5 * grid.B :] ** 2).sum() / N,
    )


def _from_cell(boxes: Tensor, S: int) -> Tensor:
    """Corners from (x, y, √w, √h, ...), measured from the cell's own corner. An IoU does not care where that is."""
    return cxcywh_to_xyxy(torch.cat([boxes[..., :2] / S, boxes[..., 2:4] ** 2], dim=-1))

"""An anchor-free detector, in the manner of YOLOX (Ge and others, 2021): every cell of one fine grid predicts one box.

An image's output [S·S, 5 + C] lists the cells by row and column:

    tx, ty, tw, th, objectness, class 0, ..., class C−1

    centre = the cell's centre + txy / S        size = 2 × exp(twh) / S

In YOLOv1 one cell learns from an object. Here several do, and which ones depends on how well they already fit it. That
is dynamic label assignment. It gets far more out of a few hundred images.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torchvision.ops import generalized_box_iou_loss

from .boxes import Predictions, cxcywh_to_xyxy, iou, xyxy_to_cxcywh
from .grid import cell_centres

CELLS_PER_OBJECT = 9  # at most
BOX_WEIGHT = 2.0
CLASS_WEIGHT = 0.5


def decode(output: Tensor, S: int) -> Predictions:
    """Read a network's output [..., S·S, 5 + C]."""
    centre = cell_centres(S).to(output.device) + output[..., :2] / S
    size = 2 * output[..., 2:4].clamp(-6, 6).exp() / S
    boxes = cxcywh_to_xyxy(torch.cat([centre, size], dim=-1))
    return Predictions(boxes, output[..., 4].sigmoid(), output[..., 5:].softmax(dim=-1))


@torch.no_grad()
def assign(boxes: Tensor, confidences: Tensor, true_boxes: Tensor, S: int) -> tuple[Tensor, Tensor]:
    """Which of one image's cells learn from an object [M], and from which of the objects [K, 4] each does [M].

    An object takes the cells that predict it best, among those inside it or next to its centre. A cell that several
    objects take goes to the one that its box [S·S, 4] overlaps most.
    """
    centre, size = xyxy_to_cxcywh(true_boxes)[:, None].chunk(2, dim=-1)  # [K, 1, 2] each
    reach = (size / 2).clamp(min=1 / S)
    is_near = ((cell_centres(S).to(boxes.device) - centre).abs() <= reach).all(dim=-1)  # [K, S·S]

    overlap = (iou(true_boxes[:, None], boxes) + 0.001) * is_near  # so a near cell counts even if its box is far off
    fitness = overlap * confidences**0.1
    best = fitness.topk(min(CELLS_PER_OBJECT, S * S), dim=1).indices
    is_taken = torch.zeros_like(is_near).scatter(1, best, True)

    claim, objects = (overlap * is_taken).max(dim=0)  # [S·S] each
    cells = torch.where(claim > 0)[0]
    return cells, objects[cells]


def anchor_free_loss(output: Tensor, targets: Tensor, S: int) -> dict[str, Tensor]:
    """Compare a network's output [N, S·S, 5 + C] with the objects [N, K, 5]: a box and a class each, padded with −1.

    Each term is a sum, divided by the number of positive cells: those that learn from an object.
    """
    predictions = decode(output, S)
    learns_from = targets.new_full((*output.shape[:2], 5), -1)  # [N, S·S, 5] each cell's object, if it has one
    for n, padded in enumerate(targets):
        objects = padded[padded[:, 4] >= 0]
        if len(objects):
            cells, which = assign(predictions.unit_boxes[n], predictions.confidences[n], objects[:, :4], S)
            learns_from[n, cells] = objects[which]

    is_positive = learns_from[..., 4] >= 0  # [N, S·S]
    boxes = predictions.unit_boxes[is_positive]  # [M, 4]
    true_boxes = learns_from[is_positive][:, :4]
    labels = learns_from[is_positive][:, 4].long()

    # As in YOLOv1, the confidence should equal the box's IoU, and 0 where there is no object.
    true_confidences = torch.zeros_like(output[..., 4])
    true_confidences[is_positive] = iou(boxes, true_boxes).detach()
    sums = {
        "box": BOX_WEIGHT * generalized_box_iou_loss(boxes, true_boxes, reduction="sum"),
        "objectness": binary_cross_entropy_with_logits(output[..., 4], true_confidences, reduction="sum"),
        "classes": CLASS_WEIGHT * cross_entropy(output[is_positive][:, 5:], labels, reduction="sum"),
    }
    return {name: total / max(1, len(labels)) for name, total in sums.items()}

"""The losses of YOLOv2, v3 and v4. Each term is summed over the predictors and averaged over the images.

|           | v2                         | v3                       | v4        |
|-----------|----------------------------|--------------------------|-----------|
| box       | squared errors             | cross-entropy for x, y   | 1 − CIoU  |
| object    | squared, towards the IoU   | cross-entropy, towards 1 | as v3     |
| no_object | squared, towards 0         | cross-entropy, towards 0 | as v3     |
| classes   | one softmax                | a sigmoid for each class | as v3     |
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot, softplus
from torchvision.ops import complete_box_iou_loss

from .anchors import Anchors
from .boxes import iou, xyxy_to_cxcywh

V2_OBJECT = 5.0
# Darknet's cfg says 0.07, but applies that to a gradient which leaves out the division by the number of cells, the
# sigmoid's slope and the anchor's size. Ours is the true gradient, which is far smaller.
V4_BOX = 2.0


def anchor_loss(prediction: Tensor, targets: Tensor, anchors: Anchors) -> dict[str, Tensor]:
    """Compare a network's output [N, P, 5 + C] with the targets [N, rows, 6] from `Anchors.encode`."""
    image, row = torch.where(targets[..., 5] >= 0)
    objects = targets[image, row]  # [K, 6]
    true_boxes = objects[:, :4]
    labels = objects[:, 4].long()
    predictor = objects[:, 5].long()
    responsible = prediction[image, predictor]  # [K, 5 + C]
    boxes = anchors.unit_boxes(responsible[:, :4], predictor)

    is_background = ~is_ignored(prediction, targets, anchors)  # [N, P]
    is_background[image, predictor] = False
    background = prediction[..., 4][is_background]

    if anchors.version == 4:
        terms = {"box": V4_BOX * complete_box_iou_loss(boxes, true_boxes, eps=1e-12)}
    else:
        terms = _centre_and_size(responsible[:, :4], true_boxes, predictor, anchors)

    if anchors.version == 2:
        terms["object"] = V2_OBJECT * _squared(responsible[:, 4].sigmoid(), iou(boxes, true_boxes).detach())
        terms["no_object"] = _squared(background.sigmoid(), 0)
        terms["classes"] = cross_entropy(responsible[:, 5:], labels, reduction="none")
    else:
        terms["object"] = softplus(-responsible[:, 4])  # −log σ(t)
        terms["no_object"] = softplus(background)  # −log(1 − σ(t))
        terms["classes"] = _entropy(responsible[:, 5:], one_hot(labels, anchors.C).float())
    return {name: term.sum() / len(prediction) for name, term in terms.items()}


def _centre_and_size(t: Tensor, true_boxes: Tensor, predictor: Tensor, anchors: Anchors) -> dict[str, Tensor]:
    """v2 and v3 compare tx, ty, tw and th [K, 4] with the values that would give the ground truth."""
    cell, cells, anchor, _ = (each.to(t.device)[predictor] for each in anchors.predictors)
    centre, size = xyxy_to_cxcywh(true_boxes).chunk(2, dim=-1)
    offset = centre * cells - cell
    centre_error = _squared(t[:, :2].sigmoid(), offset) if anchors.version == 2 else _entropy(t[:, :2], offset)
    size_error = _squared(t[:, 2:], (size / anchor).log())
    weight = 2 - size.prod(dim=-1, keepdim=True)  # a small box counts up to double
    return {"centre": weight * centre_error, "size": weight * size_error}


@torch.no_grad()
def is_ignored(prediction: Tensor, targets: Tensor, anchors: Anchors) -> Tensor:
    """[N, P] whether a predictor's box fits some object so well that it would be wrong to call it background."""
    ignored = torch.zeros(prediction.shape[:2], dtype=torch.bool, device=prediction.device)
    for n, boxes in enumerate(anchors.unit_boxes(prediction[..., :4])):
        true_boxes = targets[n, targets[n, :, 4] >= 0, :4]
        ignored[n] = (iou(boxes[:, None], true_boxes) > anchors.ignore).any(dim=1)
    return ignored


def _squared(output: Tensor, target: Tensor | float) -> Tensor:
    return (output - target) ** 2 / 2  # halved, so that the gradient is the plain difference, as in Darknet


def _entropy(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, less the least that it can be: for a target such as 0.3, that is not 0."""
    least = -torch.xlogy(target, target.clamp(min=0)) - torch.xlogy(1 - target, (1 - target).clamp(min=0))
    return binary_cross_entropy_with_logits(logits, target, reduction="none") - least.nan_to_num(0, 0, 0)

"""The exercises of lesson 04."""

from collections.abc import Callable

import torch
from torch import Generator, Tensor
from torchvision import ops

from ...boxes import iou, xyxy_to_cxcywh
from ...grid import Grid
from ..exercise import Cases, exercise
from .gradients import taking_gradients
from .inputs import floats, near, pick, random_boxes, whole


def _coordinates(generator: Generator) -> Cases:
    yield (floats(0.5, 0.2, 0.5, 0.8).view(1, 1, 1, 4),)
    yield (floats(0.5, 0.2, 0.5, 0.4).repeat(2, 2, 1, 1),)
    for shape in ((3, 3, 2), (7, 7, 2), (2, 3, 3, 2)):
        yield (1.2 * torch.rand(*shape, 4, generator=generator) - 0.1,)


def _cells(coordinates: Tensor) -> Tensor:
    """Each cell's top-left corner, twice over."""
    return decode_boxes(torch.zeros_like(coordinates))


@exercise(
    _coordinates,
    {
        "the sizes are not squared. The network gives √w and √h.": (
            lambda c: decode_boxes(torch.cat([c[..., :2], c[..., 2:].abs().sqrt()], -1))
        ),
        "the cell's own column and row are missing from the centre.": (lambda c: decode_boxes(c) - _cells(c)),
        "you added the row to x and the column to y. x goes with the column, which is the second index.": (
            lambda c: decode_boxes(c) - _cells(c) + _cells(c).transpose(-3, -4)
        ),
        "you divided the sizes by S too. They are fractions of the whole image already.": (
            lambda c: decode_boxes(c * floats(1, 1, *[c.shape[-3] ** (-0.5)] * 2))
        ),
        "you returned centres and sizes. Convert them to corners.": (lambda c: xyxy_to_cxcywh(decode_boxes(c))),
        "you cut the boxes off at the image's edges. Not here: the loss needs them as they are.": (
            lambda c: decode_boxes(c).clamp(0, 1)
        ),
    },
    observe=taking_gradients,
)
def decode_boxes(coordinates: Tensor) -> Tensor:
    return Grid(coordinates.shape[-3]).unit_boxes(coordinates)


def _tensors(generator: Generator) -> Cases:
    inside, wide = [0.5, 0.5, 0.5, 0.5], [0.5, 0.5, 1.2, 0.5]
    yield floats(*inside, 0.8, 0.1, 0.7).view(1, 1, -1), 1, 0.2
    yield floats(*inside, 0.8, 0.5, 0.4).view(1, 1, -1), 1, 0.2
    yield floats(*inside, -0.6, -0.5, 0.1).view(1, 1, -1), 1, 0.2
    yield floats(*inside, 0.5, 0.5, 0.1).view(1, 1, -1), 1, 0.25
    yield floats(*inside, 1.3, 0.5, 0.1).view(1, 1, -1), 1, 0.2
    yield floats(*inside, 0.6, 1.4, 0.1).view(1, 1, -1), 1, 0.2
    yield floats(*wide, 0.8, 0.1, 0.7).view(1, 1, -1), 1, 0.2
    for S, B in ((2, 2), (3, 3), (7, 2)):
        yield torch.rand(S, S, 5 * B + 3, generator=generator), B, pick(generator, 3, 6) / 10


def _keep(tensor: Tensor, B: int, rule: Callable[[Tensor, Tensor], Tensor], clip: bool = True) -> tuple[Tensor, ...]:
    """The pairs for which `rule(scores, confidences)` holds."""
    coordinates, confidences, probs = Grid(len(tensor), B, tensor.shape[-1] - 5 * B).split(tensor)
    if clip:
        confidences, probs = confidences.clamp(0, 1), probs.clamp(0, 1)
    scores = confidences[..., None] * probs[..., None, :]
    row, column, box, label = torch.where(rule(scores, confidences[..., None].expand_as(scores)))
    return decode_boxes(coordinates)[row, column, box], scores[row, column, box, label], label


def _cut(boxes: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
    return boxes.clamp(0, 1), *rest


@exercise(
    _tensors,
    {
        "you held the confidence against the threshold. It is the score that counts: confidence × class probability.": (
            lambda t, B, least: _cut(*_keep(t, B, lambda s, c: c > least))
        ),
        "each box keeps only its best class. Every class above the threshold is a candidate.": (
            lambda t, B, least: _cut(*_keep(t, B, lambda s, c: (s > least) & (s == s.amax(-1, keepdim=True))))
        ),
        "two negative outputs made a positive score. Clamp both to 0..1 before you multiply.": (
            lambda t, B, least: _cut(*_keep(t, B, lambda s, c: s > least, clip=False))
        ),
        "an output above 1 stays above 1. Clamp confidences and probabilities at both ends.": (
            lambda t, B, least: _cut(*_keep(t.clamp(min=0), B, lambda s, c: s > least, clip=False))
        ),
        "a box reaches outside the image. Clamp its corners to 0..1.": (
            lambda t, B, least: _keep(t, B, lambda s, c: s > least)
        ),
        "each cell keeps only its most confident box. All B are decoded; NMS chooses later.": (
            lambda t, B, least: _cut(*_keep(t, B, lambda s, c: (s > least) & (c == c.amax(-2, keepdim=True))))
        ),
        "a score equal to the threshold is kept. It must be above it.": (
            lambda t, B, least: candidates(t, B, least - 1e-6)
        ),
    },
)
def candidates(tensor: Tensor, B: int, threshold: float) -> tuple[Tensor, ...]:
    return _cut(*_keep(tensor, B, lambda scores, _: scores > threshold))


def _piles(generator: Generator) -> Cases:
    a, b, c = [0, 0, 10, 10], [3, 0, 13, 10], [6, 0, 16, 10]
    yield floats(b, a), floats(0.6, 0.9), 0.4
    yield floats(c, b, a), floats(0.5, 0.7, 0.9), 0.4
    yield floats(a, [0, 0, 10, 5]), floats(0.9, 0.8), 0.5
    yield torch.zeros(0, 4), floats(), 0.4
    for count in (8, 30):
        yield near(generator, random_boxes(generator, 3), count), torch.rand(count, generator=generator), 0.45


def _by_any_better(boxes: Tensor, scores: Tensor, max_iou: float) -> Tensor:
    order = scores.argsort(descending=True)
    return order[~(iou(boxes[order, None], boxes[order]) > max_iou).tril(-1).any(dim=1)]


@exercise(
    _piles,
    {
        "you start from the worst score. Sort with descending=True.": (lambda b, s, limit: nms(b, -s, limit)),
        "you returned places in the sorted list. Return the rows of the original `boxes`.": (
            lambda b, s, limit: s.argsort(descending=True).argsort()[nms(b, s, limit)]
        ),
        "a box that was dropped still drops others. Only kept boxes suppress.": _by_any_better,
        "an IoU equal to the limit drops a box. It must be above the limit.": (
            lambda b, s, limit: nms(b, s, limit - 1e-06)
        ),
        "the right boxes are kept, in their old order. Give the best first.": (
            lambda b, s, limit: nms(b, s, limit).sort().values
        ),
    },
)
def nms(boxes: Tensor, scores: Tensor, max_iou: float) -> Tensor:
    return ops.nms(boxes, scores, max_iou)


def _mixed_piles(generator: Generator) -> Cases:
    a, b, far = [0, 0, 10, 10], [1, 0, 11, 10], [30, 0, 40, 10]
    yield floats(a, b), floats(0.9, 0.8), whole(0, 1), 0.4
    yield floats(a, b, far), floats(0.5, 0.4, 0.9), whole(0, 0, 1), 0.4
    for boxes, scores, limit in list(_piles(generator))[3:]:
        yield boxes, scores, torch.randint(3, (len(boxes),), generator=generator), limit


def _class_by_class(boxes: Tensor, scores: Tensor, labels: Tensor, max_iou: float) -> Tensor:
    kept = nms_by_class(boxes, scores, labels, max_iou)
    return kept[labels[kept].argsort(stable=True)]


@exercise(
    _mixed_piles,
    {
        "boxes of different classes suppress each other. A rider and the horse must both stay.": (
            lambda b, s, _, limit: nms(b, s, limit)
        ),
        "you returned rows of each class's own part. Map them back to rows of the whole.": (
            lambda b, s, c, limit: (c[:, None] == c).tril(-1).sum(1)[nms_by_class(b, s, c, limit)]
        ),
        "the survivors come class by class. Sort them all by score at the end.": _class_by_class,
    },
)
def nms_by_class(boxes: Tensor, scores: Tensor, labels: Tensor, max_iou: float) -> Tensor:
    return ops.batched_nms(boxes, scores, labels, max_iou)

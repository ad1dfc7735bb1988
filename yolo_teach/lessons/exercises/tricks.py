"""The exercises of lesson 14."""

import math
from typing import Any

import torch
from torch import Generator, Tensor, nn

from ...boxes import area, intersection, iou, xyxy_to_cxcywh
from ..exercise import Cases, exercise
from .gradients import passing_gradients
from .inputs import floats, near, random_boxes


def _stages(generator: Generator) -> Cases:
    for w in (2, 4):
        layers = [
            nn.Conv2d(*channels, 1, bias=False) for channels in ((w, w), (w // 2, w // 2), (w // 2, w // 2), (w, w))
        ]
        for layer in layers:
            nn.init.uniform_(layer.weight, 0.5, 2, generator)
        yield torch.rand(1, w, 1, w // 2, generator=generator), *layers


def _stage(x: Tensor, layers: Any, half: int = 1, inner: int = 1, outer: int = 1) -> Tensor:
    a = layers[0](x)
    b = layers[1](a.chunk(2, dim=1)[half])
    d = layers[3](torch.cat([layers[2](b), b][::inner], dim=1))
    return torch.cat([a, d][::outer], dim=1)


@exercise(
    _stages,
    {
        "the first half of the channels goes in. It is the second.": (lambda x, *layers: _stage(x, layers, half=0)),
        "b and c are stacked in the wrong order. c comes first.": (lambda x, *layers: _stage(x, layers, inner=-1)),
        "a and d are stacked in the wrong order. a comes first.": (lambda x, *layers: _stage(x, layers, outer=-1)),
        "a and d are added, as in a residual block. They are stacked.": (
            lambda x, *layers: sum(_stage(x, layers).chunk(2, dim=1))
        ),
    },
)
def csp_stage(x: Tensor, conv_a: nn.Module, conv_b: nn.Module, conv_c: nn.Module, conv_d: nn.Module) -> Tensor:
    return _stage(x, (conv_a, conv_b, conv_c, conv_d))


def _pairs(generator: Generator) -> Cases:
    yield floats(0, 0, 2, 2), floats(4, 0, 6, 2)
    yield floats(0, 1, 4, 3), floats(1, 0, 3, 4)
    for truth in random_boxes(generator, 4):
        yield near(generator, truth[None], 1)[0], truth


def ciou_parts(box: Tensor, truth: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """IoU, d²/c², α and v."""
    ours, true = xyxy_to_cxcywh(box), xyxy_to_cxcywh(truth)
    around = torch.maximum(box[2:], truth[2:]) - torch.minimum(box[:2], truth[:2])
    v = 4 / math.pi**2 * ((ours[2] / ours[3]).atan() - (true[2] / true[3]).atan()) ** 2
    overlap = iou(box, truth)
    return overlap, (ours - true)[:2].square().sum() / around.square().sum(), v / (1 - overlap + v + 1e-9), v


def _ciou(box: Tensor, truth: Tensor, formula: Any) -> Tensor:
    return formula(*ciou_parts(box, truth))


@exercise(
    _pairs,
    {
        "the distance between the centres is missing.": (lambda b, t: _ciou(b, t, lambda i, d, a, v: i - a * v)),
        "d and c are not squared.": (lambda b, t: _ciou(b, t, lambda i, d, a, v: i - d.sqrt() - a * v)),
        "the shape term αv is missing. That is DIoU.": (lambda b, t: _ciou(b, t, lambda i, d, a, v: i - d)),
        "v is not multiplied by α.": (lambda b, t: _ciou(b, t, lambda i, d, a, v: i - d - v)),
        "you gave the loss, 1 − CIoU. Give the CIoU.": (lambda b, t: 1 - ciou(b, t)),
    },
    observe=passing_gradients,
)
def ciou(box: Tensor, truth: Tensor) -> Tensor:
    overlap, distance, alpha, v = ciou_parts(box, truth)
    return overlap - distance - alpha * v


def _parts(generator: Generator) -> Cases:
    yield floats([0.4, 0.1, 0.8, 0.3], [0.1, 0.1, 0.55, 0.3], [0.7, 0.7, 0.9, 0.9]), floats(0.5, 0, 1, 0.5)
    for _ in range(3):
        yield random_boxes(generator, 8), floats(0.3, 0.2, 1, 1)


def _cut(boxes: Tensor, part: Tensor) -> Tensor:
    return boxes.clamp(part[:2].repeat(2), part[2:].repeat(2))


@exercise(
    _parts,
    {
        "the boxes that stay are not cut off at the part's edges.": (
            lambda b, p: b[intersection(b, p) > 0.3 * area(b)]
        ),
        "a sliver stays. More than 30% of a box must be in view.": (lambda b, p: _cut(b, p)[intersection(b, p) > 0]),
        "no box is dropped.": (_cut),
        "a box that reaches over the edge is dropped. Cut it off, and keep it if enough is left.": (
            lambda b, p: b[(_cut(b, p) == b).all(1)]
        ),
    },
)
def boxes_in_part(boxes: Tensor, part: Tensor) -> Tensor:
    return _cut(boxes, part)[intersection(boxes, part) > 0.3 * area(boxes)]


def _anchors(generator: Generator) -> Cases:
    yield floats([10, 90], [50, 50], [20, 10], [40, 20]), 2
    for heads in (2, 3):
        yield 10 + 100 * torch.rand(3 * heads, 2, generator=generator), heads


@exercise(
    _anchors,
    {
        "the smallest anchors went to the first head. That is the coarsest grid, and gets the largest.": (
            lambda a, n: anchors_to_heads(a, n).flip(0)
        ),
        "the anchors are sorted by width. Sort them by area.": (lambda a, n: a[:, 0].argsort().view(n, -1).flip(0)),
        "within a head they run from large to small. Turn only the order of the heads.": (
            lambda a, n: anchors_to_heads(a, n).flip(1)
        ),
    },
)
def anchors_to_heads(anchors: Tensor, heads: int) -> Tensor:
    return anchors.prod(dim=1).argsort().view(heads, -1).flip(0)

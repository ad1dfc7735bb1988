"""The exercises of lesson 13."""

import torch
from torch import Generator, Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ...boxes import iou
from ...darknet.project import schedule
from ..exercise import Cases, exercise
from .anchors import shape_iou
from .gradients import passing_gradients
from .inputs import flags, floats, near, pick, random_boxes

ANCHORS = floats([10, 13], [16, 30], [33, 23], [30, 61], [62, 45], [59, 119], [116, 90], [156, 198], [373, 326])


def _boxes(generator: Generator) -> Cases:
    yield floats(100, 50, 15, 28), ANCHORS
    yield floats(100, 200, 150, 190), ANCHORS
    for _ in range(5):
        yield torch.rand(4, generator=generator) * floats(400, 400, 120, 120) + 5, ANCHORS


def _owner(box: Tensor, anchors: Tensor, strides: tuple[int, ...]) -> tuple[int, int, int, int]:
    k = int(shape_iou(box[None, 2:], anchors).argmax())
    return k, strides[k // 3], int(box[1] // strides[k // 3]), int(box[0] // strides[k // 3])


@exercise(
    _boxes,
    {
        "the small anchors went to the coarse grid. They belong on the fine one, at stride 8.": (
            lambda b, a: _owner(b, a, (32, 16, 8))
        ),
        "row and column are swapped. The row comes from y.": (lambda b, a: owner_of(b[[1, 0, 2, 3]], a)),
        "you gave the anchor's place within its scale. Give its number among all nine.": (
            lambda b, a: (owner_of(b, a)[0] % 3, *owner_of(b, a)[1:])
        ),
    },
)
def owner_of(box: Tensor, anchors: Tensor) -> tuple[int, int, int, int]:
    return _owner(box, anchors, (8, 16, 32))


def _logits(generator: Generator) -> Cases:
    yield floats([0, 0, 0]), floats([1, 0, 0])
    yield floats([2, 2, -2]), floats([1, 1, 0])
    yield 2 * torch.randn(4, 5, generator=generator), (torch.rand(4, 5, generator=generator) < 0.3).float()


@exercise(
    _logits,
    {
        "you used a softmax, as v2 does. Each class gets a sigmoid of its own.": (
            lambda z, y: cross_entropy(z, y, reduction="sum")
        ),
        "only the true classes count. A wrong class costs −log(1 − p).": (lambda z, y: -(y * z.sigmoid().log()).sum()),
        "you took the mean. Take the sum.": (lambda z, y: independent_loss(z, y) / z.numel()),
        "the sign is wrong. The logarithm of a probability is negative, and a loss is not.": (
            lambda z, y: -independent_loss(z, y)
        ),
    },
    observe=passing_gradients,
)
def independent_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, targets, reduction="sum")


def _slots(generator: Generator) -> Cases:
    truth = floats([0, 0, 10, 10], [50, 50, 60, 60])
    yield floats([0, 0, 10, 9], [0, 0, 10, 8], [0, 0, 10, 3], [50, 50, 60, 52]), flags(1, 0, 0, 1), truth, 0.7
    yield floats([0, 0, 10, 10]), flags(0), torch.zeros(0, 4), 0.7
    truth = random_boxes(generator, 3)
    yield near(generator, truth, 12), torch.rand(12, generator=generator) < 0.25, truth, 0.6


@exercise(
    _slots,
    {
        "nothing is ignored, as in v1. A box that fits an object well is not background.": (lambda b, own, *_: ~own),
        "a responsible predictor whose box is still poor counts as background. It never does.": (
            lambda b, own, t, limit: is_background(b, own & False, t, limit)
        ),
        "a box is ignored only if it fits every object. One is enough: use any.": (
            lambda b, own, t, limit: ~own & ~(iou(b[:, None], t) > limit).all(1)
        ),
    },
)
def is_background(boxes: Tensor, responsible: Tensor, true_boxes: Tensor, ignore: float) -> Tensor:
    return ~responsible & ~(iou(boxes[:, None], true_boxes) > ignore).any(dim=1)


def _projects(generator: Generator) -> Cases:
    yield 2, 700
    yield 5, 700
    yield 1, 20_000
    for _ in range(3):
        yield pick(generator, 1, 30), 10 * pick(generator, 10, 4000)


@exercise(
    _projects,
    {
        "the filters are for one anchor. Each scale has three.": (lambda c, n: (c + 5, *darknet_settings(c, n)[1:])),
        "objectness is missing from the filters. An anchor has 4 + 1 + C numbers.": (
            lambda c, n: (3 * (c + 4), *darknet_settings(c, n)[1:])
        ),
        "the batches are just 2,000 for each class. They are never fewer than 6,000.": (
            lambda c, _: (3 * (c + 5), 2000 * c, 1600 * c, 1800 * c)
        ),
        "the number of images is left out. The batches are never fewer than that either.": (
            lambda c, _: darknet_settings(c, 0)
        ),
    },
)
def darknet_settings(classes: int, pictures: int) -> tuple[int, int, int, int]:
    batches, (first, second) = schedule(classes, pictures)
    return 3 * (5 + classes), batches, first, second

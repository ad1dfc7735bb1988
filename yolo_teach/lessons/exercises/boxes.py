"""The exercises of lesson 01."""

import torch
from torch import Generator, Tensor

from ... import boxes as library
from ...boxes import area, intersection
from ..exercise import Cases, exercise
from .gradients import taking_gradients
from .inputs import floats, pick, random_boxes


def _corner_boxes(generator: Generator) -> Cases:
    yield (floats([10, 20, 50, 80]),)
    for shape in ((3,), (8,), (), (2, 3)):
        yield (500 * random_boxes(generator, *shape),)


def _join(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([a, b], dim=-1)


@exercise(
    _corner_boxes,
    {
        "you kept the top-left corner. That is COCO's format; YOLO wants the centre.": (
            lambda b: _join(b[..., :2], b[..., 2:] - b[..., :2])
        ),
        "you took half the size for the centre. The box does not start at 0: add x1 and y1.": (
            lambda b: _join(to_centre(b)[..., 2:] / 2, to_centre(b)[..., 2:])
        ),
        "you added 1 to the sizes. That is for counting whole pixels; these corners are continuous.": (
            lambda b: to_centre(b) + floats(0, 0, 1, 1)
        ),
        "you joined along the first axis. Use dim=-1, so that each box keeps its four numbers together.": (
            lambda b: to_centre(b).movedim(-1, 0)
        ),
    },
    observe=taking_gradients,
)
def to_centre(boxes: Tensor) -> Tensor:
    return library.xyxy_to_cxcywh(boxes)


def _centre_boxes(generator: Generator) -> Cases:
    return ((to_centre(boxes),) for (boxes,) in _corner_boxes(generator))


@exercise(
    _centre_boxes,
    {
        "you went a whole width from the centre. Each edge is half a width away.": (
            lambda b: to_corners(b * floats(1, 1, 2, 2))
        ),
        "you read the first two numbers as a corner. They are the centre.": (
            lambda b: _join(b[..., :2], b[..., :2] + b[..., 2:])
        ),
        "the order is x1, x2, y1, y2. It should be x1, y1, x2, y2.": (lambda b: to_corners(b)[..., [0, 2, 1, 3]]),
    },
    observe=taking_gradients,
)
def to_corners(boxes: Tensor) -> Tensor:
    return library.cxcywh_to_xyxy(boxes)


def _boxes_in_pictures(generator: Generator) -> Cases:
    yield floats([100, 100, 300, 150]), 400, 200
    for count in (2, 6):
        yield 300 * random_boxes(generator, count), pick(generator, 300, 500), pick(generator, 600, 900)


@exercise(
    _boxes_in_pictures,
    {
        "width and height are swapped: x goes with the width, and y with the height.": (
            lambda b, w, h: to_unit(b, h, w)
        ),
        "you divided everything by the width. The image is not square.": (lambda b, w, h: b / w),
        "you divided by width, width, height, height. The corners alternate: x, y, x, y.": (
            lambda b, w, h: b / floats(w, w, h, h)
        ),
    },
)
def to_unit(boxes: Tensor, width: int, height: int) -> Tensor:
    return library.pixels_to_unit(boxes, (width, height))


def _pairs(generator: Generator) -> Cases:
    box = floats([0, 0, 4, 4])
    for other in ([2, 1, 6, 5], [1, 1, 3, 3], [5, 0, 7, 4], [5, 5, 8, 8]):
        yield box, floats(other)
    yield floats([2, 2, 2, 2]), floats([2, 2, 2, 2])
    yield random_boxes(generator, 6), random_boxes(generator, 6)
    yield floats([0.1, 0.1, 0.104, 0.104]), floats([0.102, 0.1, 0.106, 0.104])
    yield random_boxes(generator, 3, 1), random_boxes(generator, 5)
    yield random_boxes(generator), random_boxes(generator, 4)
    yield box, floats([3, 3, 1, 1])


def _iou_of(shared: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return (shared / (area(a) + area(b) - shared)).nan_to_num()


def _sides(a: Tensor, b: Tensor) -> Tensor:
    return torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])


@exercise(
    _pairs,
    {
        "the shared part is counted twice in the union. Subtract it once from the sum of the areas.": (
            lambda a, b: (intersection(a, b) / (area(a) + area(b))).nan_to_num()
        ),
        "you divided by one box's area, not by the union.": (lambda a, b: (intersection(a, b) / area(a)).nan_to_num()),
        "you added 1 to widths and heights. That is for whole pixels, and ruins boxes in fractions of an image.": (
            lambda a, b: iou(a + floats(0, 0, 1, 1), b + floats(0, 0, 1, 1))
        ),
        "the shared width and height can be negative. Clamp each at 0.": (
            lambda a, b: _iou_of(_sides(a, b).prod(-1), a, b)
        ),
        "you clamped the shared area, after multiplying. Two negative sides make a positive area: clamp each side.": (
            lambda a, b: _iou_of(_sides(a, b).prod(-1).clamp(min=0), a, b)
        ),
        "0 is divided by 0 when neither box has any area. Clamp the union at 1e-12.": (
            lambda a, b: intersection(a, b) / (area(a) + area(b) - intersection(a, b))
        ),
        "the small number that guards the division is too large for tiny boxes. Use 1e-12.": (
            lambda a, b: intersection(a, b) / (area(a) + area(b) - intersection(a, b) + 1e-06)
        ),
    },
    observe=taking_gradients,
)
def iou(a: Tensor, b: Tensor) -> Tensor:
    return library.iou(a, b)


def _histories(generator: Generator) -> Cases:
    yield from (([0.5, 0.7, 0.6, 0.65], 2), ([0.5, 0.7, 0.6], 2), ([0.5], 1), ([0.5, 0.7, 0.7, 0.7], 2))
    yield [0.4, 0.5, 0.6, 0.7], 2
    yield [0.9, 0.1, 0.2, 0.3, 0.4], 2
    for _ in range(12):
        yield torch.rand(pick(generator, 2, 9), generator=generator).tolist(), pick(generator, 1, 4)


@exercise(
    _histories,
    {
        "it waits one epoch too long: stop once `patience` epochs have passed, not after more than that.": (
            lambda s, p: should_stop(s, p + 1)
        ),
        "it stops one epoch early. The best epoch itself is not one of those that failed to improve.": (
            lambda s, p: should_stop(s, p - 1)
        ),
        "you took the lowest score for the best. These are IoUs, not losses.": (
            lambda s, p: should_stop([-x for x in s], p)
        ),
        "an equal score counts as better. On a plateau that would never stop.": (
            lambda s, p: s[::-1].index(max(s)) >= p
        ),
        "you compared each epoch with the one before. Compare with the best so far.": (
            lambda s, p: len(s) > p and all(s[-k] <= s[-k - 1] for k in range(1, p + 1))
        ),
    },
)
def should_stop(scores: list[float], patience: int) -> bool:
    return len(scores) - 1 - scores.index(max(scores)) >= patience

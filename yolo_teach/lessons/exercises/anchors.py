"""The exercises of lesson 12."""

import torch
from torch import Generator, Tensor

from ... import anchors as library
from ..exercise import Cases, exercise
from .inputs import floats, pick


def _sizes(generator: Generator, count: int) -> Tensor:
    return 0.05 + 0.9 * torch.rand(count, 2, generator=generator)


def _pairs(generator: Generator) -> Cases:
    yield floats([4, 2]), floats([2, 4], [4, 4])
    yield _sizes(generator, 5), _sizes(generator, 3)


def _shared(a: Tensor, b: Tensor) -> Tensor:
    return torch.minimum(a[:, None], b).prod(-1)


@exercise(
    _pairs,
    {
        "the shared area counts twice in the union. Subtract it once.": (
            lambda a, b: _shared(a, b) / (a.prod(1)[:, None] + b.prod(1))
        ),
        "you took the smaller of the two areas as shared. Take the smaller width times the smaller height.": (
            lambda a, b: torch.minimum(a.prod(1)[:, None], b.prod(1)) / torch.maximum(a.prod(1)[:, None], b.prod(1))
        ),
        "the table is turned. It needs a row for each box, and a column for each anchor.": (
            lambda a, b: shape_iou(b, a)
        ),
    },
)
def shape_iou(sizes: Tensor, anchors: Tensor) -> Tensor:
    return library.shape_iou(sizes[:, None], anchors)


def _clusters(generator: Generator) -> Cases:
    yield floats([1, 1], [1, 3], [4, 4], [9, 9], [11, 5]), floats([1, 1], [9, 9])
    yield floats([1, 1], [2, 2]), floats([1, 1], [50, 50])
    yield (sizes := _sizes(generator, 20)), sizes[:4].clone()


def _moved(sizes: Tensor, anchors: Tensor, nearest: Tensor, lonely: float = 1) -> Tensor:
    return torch.stack(
        [sizes[nearest == k].mean(0) if (nearest == k).any() else lonely * each for k, each in enumerate(anchors)]
    )


@exercise(
    _clusters,
    {
        "the boxes go to the nearest anchor by plain distance. Use the highest shape_iou.": (
            lambda s, a: _moved(s, a, torch.cdist(s, a).argmin(1))
        ),
        "each box goes to the anchor that fits it worst. A high IoU is near: use argmax.": (
            lambda s, a: _moved(s, a, shape_iou(s, a).argmin(1))
        ),
        "an anchor that no box chose became the mean of nothing. Leave it where it is.": (
            lambda s, a: _moved(s, a, shape_iou(s, a).argmax(1), torch.nan)
        ),
    },
)
def kmeans_step(sizes: Tensor, anchors: Tensor) -> Tensor:
    return _moved(sizes, anchors, shape_iou(sizes, anchors).argmax(dim=1))


def _outputs(generator: Generator) -> Cases:
    yield floats(0, 0, 0, 0.6931), 1, 3, 10, floats(0.2, 0.1)
    for _ in range(3):
        yield (
            torch.randn(4, generator=generator),
            pick(generator, 0, 5),
            pick(generator, 6, 12),
            13,
            _sizes(generator, 1)[0],
        )


@exercise(
    _outputs,
    {
        "tx and ty are used as they are. The sigmoid keeps the centre in its cell.": (
            lambda t, r, c, S, a: torch.cat([(floats(c, r) + t[:2]) / S, a * t[2:].exp()])
        ),
        "row and column are swapped. x goes with the column.": (lambda t, r, c, S, a: anchor_box(t, c, r, S, a)),
        "the centre is in cells. Divide it by S.": (lambda t, r, c, _, a: anchor_box(t, r, c, 1, a)),
        "the anchor is multiplied by t itself. It is multiplied by exp(t), so that 0 leaves it as it is.": (
            lambda t, r, c, S, a: torch.cat([anchor_box(t, r, c, S, a)[:2], a * t[2:]])
        ),
        "the size is divided by S too. These anchors are fractions of the image already.": (
            lambda t, r, c, S, a: anchor_box(t, r, c, S, a / S)
        ),
    },
)
def anchor_box(t: Tensor, row: int, column: int, S: int, anchor: Tensor) -> Tensor:
    return torch.cat([(floats(column, row) + t[:2].sigmoid()) / S, anchor * t[2:].exp()])


def _objects(generator: Generator) -> Cases:
    yield floats(0.2, 0.2), floats([0.1, 0.1], [0.4, 0.2])
    yield floats(0.1, 0.4), floats([0.4, 0.1], [0.1, 0.3])
    for _ in range(3):
        yield _sizes(generator, 1)[0], _sizes(generator, 5)


def _best(size: Tensor, anchors: Tensor) -> int:
    return int(shape_iou(size[None], anchors).argmax())


@exercise(
    _objects,
    {
        "the ratio is not logged. The network's output goes through exp, so its target is the logarithm.": (
            lambda s, a: (_best(s, a), s / a[_best(s, a)])
        ),
        "the ratio is upside down. It is the box's size over the anchor's.": (
            lambda s, a: (_best(s, a), -anchor_target(s, a)[1])
        ),
        "the anchor is chosen by its area. Choose by shape_iou, which tells tall from wide.": (
            lambda s, a: (k := int((a.prod(1) - s.prod()).abs().argmin()), (s / a[k]).log())
        ),
    },
)
def anchor_target(size: Tensor, anchors: Tensor) -> tuple[int, Tensor]:
    return _best(size, anchors), (size / anchors[_best(size, anchors)]).log()

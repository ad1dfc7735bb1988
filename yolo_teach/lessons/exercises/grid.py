"""The exercises of lesson 03."""

import torch
from torch import Generator, Tensor

from ...boxes import area, iou
from ...grid import Grid
from ..exercise import Cases, exercise
from .inputs import floats, pick, random_boxes, whole


def _points(generator: Generator) -> Cases:
    yield from ((0.25, 0.65, 7), (0.0, 0.0, 7), (1.0, 0.5, 7), (0.3, 1.0, 3))
    for _ in range(6):
        yield *torch.rand(2, generator=generator).tolist(), pick(generator, 2, 13)


@exercise(
    _points,
    {
        "you gave the column first. The row comes from y, and is the first index.": (lambda x, y, S: cell_of(y, x, S)),
        "you rounded to the nearest. A cell runs from its number up to the next: round down.": (
            lambda x, y, S: (min(round(y * S), S - 1), min(round(x * S), S - 1))
        ),
        "a centre on the right or bottom edge lands in cell S, which does not exist. Give it to cell S − 1.": (
            lambda x, y, S: (int(y * S), int(x * S))
        ),
        "you multiplied by S − 1. There are S cells, each 1/S wide.": (
            lambda x, y, S: (int(y * (S - 1)), int(x * (S - 1)))
        ),
        "the grid is fixed at 7. Use S.": (lambda x, y, _: cell_of(x, y, 7)),
    },
)
def cell_of(x: float, y: float, S: int) -> tuple[int, int]:
    column, row = Grid(S).cell_of(floats(float(x), float(y))).tolist()
    return row, column


def _unit_boxes(generator: Generator) -> Cases:
    yield floats(0.125, 0.33, 0.375, 0.97), 7
    for _ in range(5):
        yield random_boxes(generator), pick(generator, 2, 13)


@exercise(
    _unit_boxes,
    {
        "the roots are missing. The last two numbers are √w and √h.": (
            lambda b, S: box_numbers(b, S) ** floats(1, 1, 2, 2)
        ),
        "the size is measured in cells. Only the centre is: w and h stay fractions of the whole image.": (
            lambda b, S: box_numbers(b, S) * floats(1, 1, S**0.5, S**0.5)
        ),
        "the centre is still a fraction of the image. Multiply by S and subtract the cell's column and row.": (
            lambda b, S: torch.cat([(b[:2] + b[2:]) / 2, box_numbers(b, S)[2:]])
        ),
        "you subtracted the row from x and the column from y. `cell_of` gives the row first.": (
            lambda b, S: torch.cat(
                [(b[:2] + b[2:]) / 2 * S - floats(*cell_of(*(b[:2] + b[2:]) / 2, S)), box_numbers(b, S)[2:]]
            )
        ),
        "x and y are measured from the cell's middle. Measure from its top-left corner.": (
            lambda b, S: box_numbers(b, S) - floats(0.5, 0.5, 0, 0)
        ),
    },
)
def box_numbers(unit_box: Tensor, S: int) -> Tensor:
    return encode(unit_box[None], whole(0), S, 1, 1).sum(dim=(0, 1))[:4]


def _scenes(generator: Generator) -> Cases:
    small, large = [0.6, 0.1, 0.8, 0.3], [0.5, 0.0, 1.0, 0.4]
    yield floats(small), whole(1), 2, 1, 2
    yield floats(small), whole(0), 2, 2, 2
    yield floats(large, small), whole(0, 1), 2, 1, 2
    yield floats(small, large), whole(1, 0), 2, 1, 2
    square, wide, tall = [0.3, 0.3, 0.7, 0.7], [0.05, 0.45, 0.95, 0.55], [0.45, 0.05, 0.55, 0.95]
    yield floats(wide, square, tall), whole(0, 1, 2), 3, 1, 3  # the largest is neither the widest nor the tallest
    yield torch.zeros(0, 4), whole(), 2, 1, 2
    for count in (3, 12):
        yield (
            random_boxes(generator, count),
            torch.randint(3, (count,), generator=generator),
            pick(generator, 3, 7),
            2,
            3,
        )


def _in_order(order: list[int], boxes: Tensor, labels: Tensor, S: int, B: int, C: int) -> Tensor:
    """Each object overwrites its cell in turn."""
    target = torch.zeros(S, S, 5 * B + C)
    for k in order:
        one = encode(boxes[k : k + 1], labels[k : k + 1], S, B, C)
        target = torch.where(one[..., 4:5] > 0, one, target)
    return target


def _all_classes(boxes: Tensor, labels: Tensor, S: int, B: int, C: int) -> Tensor:
    target = encode(boxes, labels, S, B, C)
    for k in range(len(boxes)):
        target[..., -C:] = target[..., -C:].maximum(encode(boxes[k : k + 1], labels[k : k + 1], S, B, C)[..., -C:])
    return target


@exercise(
    _scenes,
    {
        "you indexed [column, row]. The row comes first.": (lambda *case: encode(*case).transpose(0, 1)),
        "only the first predictor is filled. Write the object into all B: the loss chooses among them later.": (
            lambda b, c, S, B, C: encode(b, c, S, B, C) * floats(*[1] * 5, *[0] * (5 * B - 5), *[1] * C)
        ),
        "the last object in a cell wins. The largest should: go through them from small to large.": (
            lambda b, *rest: _in_order(list(range(len(b))), b, *rest)
        ),
        "the first object in a cell wins. The largest should.": (
            lambda b, *rest: _in_order(list(range(len(b)))[::-1], b, *rest)
        ),
        "the smallest object in a cell wins. Write the largest last.": (
            lambda b, *rest: _in_order(area(b).argsort(descending=True).tolist(), b, *rest)
        ),
        "a cell keeps the class of an object that it lost. Clear the whole cell before you write to it.": _all_classes,
        "the confidence is missing. It is 1 in each predictor of a cell with an object.": (
            lambda b, c, S, B, C: encode(b, c, S, B, C) * floats(*[1, 1, 1, 1, 0] * B, *[1] * C)
        ),
    },
)
def encode(unit_boxes: Tensor, labels: Tensor, S: int, B: int, C: int) -> Tensor:
    return Grid(S, B, C).encode([unit_boxes], [labels])[0][0]


def _beliefs(generator: Generator) -> Cases:
    yield floats(0, 0, 10, 10), floats([0, 0, 10, 10], [0, 0, 10, 20]), floats(0.6, 0.2)
    for count in (1, 4):
        boxes = random_boxes(generator, count + 1) / 4 + floats(0, 0, 0.5, 0.5)
        yield boxes[0], boxes[1:], torch.rand(count, generator=generator) / count


@exercise(
    _beliefs,
    {
        "you gave Pr(object) alone. Each possibility counts only as much as the box fits it.": (
            lambda box, true, p: p.sum()
        ),
        "you gave the IoU to be expected if there is an object. Do not divide by Pr(object): with no object the IoU is 0.": (
            lambda box, true, p: best_confidence(box, true, p) / p.sum()
        ),
        "you took a mean. The chances are the weights already: add up.": (
            lambda box, true, p: best_confidence(box, true, p) / len(p)
        ),
        "you kept only the best possibility. All of them count.": (lambda box, true, p: (p * iou(box, true)).max()),
    },
)
def best_confidence(box: Tensor, possible_boxes: Tensor, chances: Tensor) -> float:
    return float((chances * iou(box, possible_boxes)).sum())


def _crowds(generator: Generator) -> Cases:
    yield floats([0.1, 0.1, 0.2, 0.2], [0.2, 0.2, 0.3, 0.3], [0.3, 0.1, 0.4, 0.3], [0.6, 0.6, 0.9, 0.9]), 2
    yield torch.zeros(0, 4), 7
    for count in (6, 15, 40):
        yield random_boxes(generator, count), pick(generator, 2, 7)


def _shared(boxes: Tensor, S: int) -> Tensor:
    """How many centres each cell with more than one holds."""
    counts = Grid(S).cell_of((boxes[:, :2] + boxes[:, 2:]) / 2).unique(dim=0, return_counts=True)[1]
    return counts[counts > 1]


@exercise(
    _crowds,
    {
        "you counted every object in a shared cell. One of them is kept.": (lambda b, S: int(_shared(b, S).sum())),
        "you counted the shared cells. A cell with three objects loses two.": (lambda b, S: len(_shared(b, S))),
        "you counted the objects that are kept. Subtract them from all.": (lambda b, S: len(b) - count_lost(b, S)),
    },
)
def count_lost(unit_boxes: Tensor, S: int) -> int:
    return Grid(S, 1, 1).encode([unit_boxes], [torch.zeros(len(unit_boxes), dtype=torch.long)])[1]

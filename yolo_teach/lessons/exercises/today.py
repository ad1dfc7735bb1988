"""The exercises of lesson 15."""

import torch
from torch import Generator, Tensor
from torchvision.ops import sigmoid_focal_loss

from ...boxes import iou
from ..exercise import Cases, exercise
from .gradients import passing_gradients, with_gradients
from .inputs import flags, floats, near, random_boxes, whole


def _logits(generator: Generator) -> Cases:
    yield floats(0.0), floats(1.0), 2.0
    yield floats(-2.2, -2.2), floats(0, 1), 2.0
    yield floats(40, -40, 40, -40), floats(1, 1, 0, 0), 2.0
    for gamma in (0.0, 1.0, 3.0):
        targets = (torch.rand(2, 3, 4, generator=generator) < 0.3).float()
        yield 2 * torch.randn(2, 3, 4, generator=generator), targets, gamma


def _weighted(logits: Tensor, targets: Tensor, weight: Tensor) -> Tensor:
    return (weight * sigmoid_focal_loss(logits, targets, alpha=-1, gamma=0)).sum()


@exercise(
    _logits,
    {
        "the factor (1 − pₜ)^γ is missing. That is plain cross-entropy.": (lambda z, y, _: focal_loss(z, y, 0)),
        "the factor is (1 − p)^γ for background too. There the right answer's probability is 1 − p.": (
            lambda z, y, gamma: _weighted(z, y, (1 - z.sigmoid()) ** gamma)
        ),
        "the factor is pₜ^γ. It is (1 − pₜ)^γ, which is small where the answer is right.": (
            lambda z, y, gamma: _weighted(z, y, ((2 * y - 1) * z).sigmoid() ** gamma)
        ),
        "γ is fixed at 2. Use the argument.": (lambda z, y, _: focal_loss(z, y, 2)),
        "you took the mean. Take the sum.": (lambda z, y, gamma: focal_loss(z, y, gamma) / z.numel()),
    },
    observe=with_gradients("logits"),
)
def focal_loss(logits: Tensor, targets: Tensor, gamma: float) -> Tensor:
    return sigmoid_focal_loss(logits, targets, alpha=-1, gamma=gamma, reduction="sum")


def _distances(generator: Generator) -> Cases:
    yield floats([0.1, 0.2, 0.3, 0.1]), floats([0.5, 0.4])
    yield torch.rand(2, 5, 4, generator=generator), torch.rand(5, 2, generator=generator)


@exercise(
    _distances,
    {
        "all four distances are added. Left and top are subtracted.": (lambda d, p: p.repeat(1, 2) + d),
        "the order is left, right, top, bottom. It is left, top, right, bottom, like the corners.": (
            lambda d, p: box_from_distances(d[..., [0, 2, 1, 3]], p)
        ),
    },
    observe=passing_gradients,
)
def box_from_distances(distances: Tensor, points: Tensor) -> Tensor:
    return points.repeat(1, 2) + distances * floats(-1, -1, 1, 1)


def _predictions(generator: Generator) -> Cases:
    boxes, scores = floats([0, 0, 4, 2], [0, 0, 4, 3], [0, 0, 4, 4]), floats([0, 0.8], [0.5, 0.4], [0, 1])
    yield boxes, scores, floats([0, 0, 4, 4]), whole(1), flags(1, 1, 0)[None]
    true_boxes = random_boxes(generator, 3)
    allowed = torch.rand(3, 6, generator=generator) < 0.8
    yield near(generator, true_boxes, 6), torch.rand(6, 4, generator=generator), true_boxes, whole(3, 0, 3), allowed


@exercise(
    _predictions,
    {
        "a cell outside the object has a fitness too. Multiply by `allowed`.": (
            lambda *case: fitness_of(*case[:4], torch.ones_like(case[4]))
        ),
        "the score is left out.": (lambda b, s, t, labels, allowed: allowed * iou(t[:, None], b)),
        "you took each predictor's best score. Take its score for the object's own class.": (
            lambda b, s, *rest: fitness_of(b, s.amax(1, keepdim=True).expand_as(s), *rest)
        ),
    },
)
def fitness_of(boxes: Tensor, scores: Tensor, true_boxes: Tensor, labels: Tensor, allowed: Tensor) -> Tensor:
    return allowed * iou(true_boxes[:, None], boxes) * scores.T[labels]


def _tables(generator: Generator) -> Cases:
    yield (floats([0.9, 0.8, 0.0], [0.7, 0.1, 0.0]),)
    yield (floats([0.3, 0.2], [0.9, 0.1]),)
    yield (floats([0.5, 0.0], [0.4, 0.0], [0.0, 0.0]),)
    yield (torch.rand(4, 6, generator=generator),)


def _greedy(fitness: Tensor, pairs: list[int]) -> Tensor:
    """Take each pair, by its place in the flattened table, whose row and column are still free."""
    claims = torch.zeros_like(fitness)
    for row, column in (divmod(pair, fitness.shape[1]) for pair in pairs):
        if not (claims[row].any() or claims[:, column].any()):
            claims[row, column] = fitness[row, column]
    return claims


@exercise(
    _tables,
    {
        "two objects can take one predictor. Strike out its column too.": (
            lambda f: f * (f == f.amax(1, keepdim=True))
        ),
        "an object can take two predictors. Strike out its row too.": (lambda f: f * (f == f.amax(0))),
        "the objects choose in their own order. The best pair of the whole table goes first.": (
            lambda f: _greedy(f, (f.argsort(1, True) + f.shape[1] * torch.arange(len(f))[:, None]).flatten().tolist())
        ),
    },
)
def match_one_to_one(fitness: Tensor) -> Tensor:
    return _greedy(fitness, fitness.flatten().argsort(descending=True).tolist())

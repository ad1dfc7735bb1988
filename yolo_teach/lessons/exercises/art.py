"""The exercises of lesson 09."""

import torch
from torch import Generator, Tensor

from ... import analysis
from ...metrics import Ranking, precision_recall
from ..exercise import Cases, exercise
from .inputs import flags, random_hits, whole


def _rankings(generator: Generator) -> Cases:
    yield flags(1, 1, 0, 1, 0, 0), 5
    yield flags(0, 1, 1), 3
    yield flags(), 3
    for count in (10, 40):
        yield random_hits(generator, count)


def _f1(hits: Tensor, objects: int) -> Tensor:
    precision, recall = precision_recall(hits, objects)
    return 2 * precision * recall / (precision + recall)


@exercise(
    _rankings,
    {
        "you took the ordinary mean of precision and recall. F1 is the harmonic mean, 2PR / (P + R).": (
            lambda *case: torch.stack(precision_recall(*case)).mean(0).max()
        ),
        "you took F1 at the end of the ranking. Take the best at any cut.": (lambda *case: _f1(*case)[-1]),
        "0 is divided by 0 before the first true positive. Use 2 × found / (kept + objects), which is the same and never is.": (
            lambda *case: _f1(*case).max()
        ),
        "the factor 2 is missing.": (lambda *case: best_f1(*case) / 2),
    },
)
def best_f1(hits: Tensor, objects: int) -> float:
    return analysis.best_f1(hits, objects)


def _draws(generator: Generator) -> Cases:
    yield flags(1, 0, 1, 1), whole(0, 1, 2, 0), whole(2, 0, 3), whole(2, 1, 0)
    for count in (5, 20):
        copies = torch.randint(count, (count,), generator=generator).bincount(minlength=count)
        picture, objects = (
            torch.randint(count, (30,), generator=generator),
            torch.randint(4, (count,), generator=generator),
        )
        yield random_hits(generator, 30)[0], picture, objects, copies


@exercise(
    _draws,
    {
        "the number of objects stays as it was. An image brings its objects along each time that it is drawn.": (
            lambda h, p, o, c: (resample(h, p, o, c)[0], int(o.sum()))
        ),
        "an image that is drawn twice counts once.": (lambda h, p, o, c: resample(h, p, o, c.clamp(max=1))),
        "the detections come image by image. They must stay in the order of their scores.": (
            lambda h, p, o, c: (torch.cat([h[p == n].repeat(int(k)) for n, k in enumerate(c)]), resample(h, p, o, c)[1])
        ),
        "no detection is repeated. An image that is drawn twice gives each of its detections twice.": (
            lambda h, p, o, c: (h[c[p] > 0], resample(h, p, o, c)[1])
        ),
    },
)
def resample(hits: Tensor, picture: Tensor, objects_each: Tensor, copies: Tensor) -> tuple[Tensor, int]:
    return Ranking(torch.zeros(len(hits)), hits, picture, objects_each).resampled(copies)


def _samples(generator: Generator) -> Cases:
    yield torch.arange(11.0), 0.8
    for level in (0.95, 0.5):
        yield torch.rand(50, generator=generator) ** 3, level


@exercise(
    _samples,
    {
        "you cut 1 − level from each end. Cut half of it from each.": (lambda v, level: interval(v, 2 * level - 1)),
        "you gave the least and the greatest. Those only grow apart with more rounds.": (
            lambda v, _: (v.min(), v.max())
        ),
        "the level is fixed at 0.95. Use the argument.": (lambda v, _: interval(v, 0.95)),
    },
)
def interval(values: Tensor, level: float) -> tuple[float, float]:
    return float(values.quantile((1 - level) / 2)), float(values.quantile((1 + level) / 2))

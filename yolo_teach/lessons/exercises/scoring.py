"""The exercises of lesson 08."""

import torch
from torch import Generator, Tensor

from ... import analysis, metrics
from ...boxes import Detections, Truth, iou
from ..exercise import Cases, exercise
from .inputs import flags, floats, near, pick, random_boxes, random_hits, whole

A, NEAR_A, FAR = [0, 0, 10, 10], [1, 0, 11, 10], [50, 50, 60, 60]


def _pictures(generator: Generator) -> Cases:
    yield floats(A, NEAR_A, FAR), floats(A), flags(0), 0.5
    yield floats(A, NEAR_A), floats(A), flags(1), 0.5
    yield floats(NEAR_A, A), floats(A), flags(0), 0.5
    yield floats(A, NEAR_A), floats(A, [3, 0, 13, 10]), flags(0, 0), 0.5
    yield floats([0, 0, 10, 5]), floats(A), flags(0), 0.5
    yield floats(A), torch.zeros(0, 4), flags(), 0.5
    for min_iou in (0.5, 0.7):
        true = random_boxes(generator, 4)
        yield near(generator, true, 9), true, torch.rand(4, generator=generator) < 0.3, min_iou


def _second_choice(boxes: Tensor, true_boxes: Tensor, difficult: Tensor, min_iou: float) -> Tensor:
    verdicts, free = [], torch.ones(len(true_boxes), dtype=torch.bool)
    for box in boxes:
        verdicts.append(int(match(box[None], true_boxes[free], difficult[free], min_iou)))
        if verdicts[-1] == 1:
            free[(iou(box, true_boxes) * free).argmax()] = False
    return whole(*verdicts)


def _best_fit_first(boxes: Tensor, true_boxes: Tensor, difficult: Tensor, min_iou: float) -> Tensor:
    order = iou(boxes[:, None], true_boxes).sum(dim=1).argsort(descending=True, stable=True)
    return match(boxes[order], true_boxes, difficult, min_iou)[order.argsort()]


@exercise(
    _pictures,
    {
        "an object can be found twice. Remember which are taken: a duplicate is a false positive.": (
            lambda b, *rest: torch.cat([match(box[None], *rest) for box in b])
        ),
        "difficult objects count like the rest. Any box on one is ignored: −1.": (
            lambda b, t, d, least: match(b, t, d & False, least)
        ),
        "a second box on a difficult object is a false positive. It is ignored too: a difficult object is never taken.": (
            lambda b, t, d, least: match(b, t, d, least) * match(b, t, d & False, least)
        ),
        "the box that fits best gets the object. The one with the best score does: go in the order given.": _best_fit_first,
        "a box whose best object is taken gets its next best. That is COCO's rule; in VOC it is a false positive.": _second_choice,
        "an IoU equal to min_iou does not count. It should.": (lambda b, t, d, least: match(b, t, d, least + 1e-6)),
    },
)
def match(boxes: Tensor, true_boxes: Tensor, difficult: Tensor, min_iou: float) -> Tensor:
    found = Detections(boxes, -torch.arange(len(boxes)), torch.zeros(len(boxes)), ())
    return metrics.match(found, Truth(true_boxes, torch.zeros(len(true_boxes)), difficult), min_iou)


def _rankings(generator: Generator) -> Cases:
    yield flags(0, 1, 1), 3
    yield flags(1), 2
    yield flags(1, 0, 0, 1, 1, 0), 4
    for count in (10, 40):
        yield random_hits(generator, count)


@exercise(
    _rankings,
    {
        "they are the other way round. Return precision first.": (lambda *case: precision_recall(*case)[::-1]),
        "recall is divided by the number of true positives, so it always ends at 1. Divide by the objects there were to find.": (
            lambda hits, _: precision_recall(hits, int(hits.sum()))
        ),
        "precision is divided by the number of all the detections. Divide by how many there have been so far.": (
            lambda hits, n: (hits.cumsum(0) / len(hits), hits.cumsum(0) / n)
        ),
        "you count detections from 0. After the first there has been one.": (
            lambda hits, n: (hits.cumsum(0) / torch.arange(len(hits)), hits.cumsum(0) / n)
        ),
    },
)
def precision_recall(hits: Tensor, objects: int) -> tuple[Tensor, Tensor]:
    precision, recall = metrics.precision_recall(hits, objects)
    return precision.float(), recall.float()


def _curves(generator: Generator) -> Cases:
    return (precision_recall(*case) for case in [*_rankings(generator), (flags(), 2)])


def _curves_and_levels(generator: Generator) -> Cases:
    for number, curve in enumerate(_curves(generator)):
        yield *curve, torch.arange(101) / 100 if number == 4 else torch.arange(11) / 10


def _at(precision: Tensor, recall: Tensor, levels: Tensor) -> Tensor:
    """The precision where recall first reaches each level, or 0."""
    return torch.cat([precision, floats(0)])[torch.searchsorted(recall, levels.to(recall.dtype))]


@exercise(
    _curves_and_levels,
    {
        "you took the precision where each level is first reached. Take the best at that recall or beyond.": (
            lambda *case: _at(*case).mean()
        ),
        "levels that are never reached are left out of the mean. They count as 0.": (
            lambda p, r, levels: ap_sampled(p, r, levels[levels <= r.max()])
        ),
        "recall has to be above the level. Reaching it is enough: use ≥.": (
            lambda p, r, levels: ap_sampled(p, r, levels + 1e-06)
        ),
        "you divided by 10. There are len(levels) of them: 11, or 101.": (
            lambda p, r, levels: ap_sampled(p, r, levels) * len(levels) / 10
        ),
    },
)
def ap_sampled(precision: Tensor, recall: Tensor, levels: Tensor) -> float:
    return float(_at(metrics.envelope(precision), recall, levels).mean())


def _area(precision: Tensor, recall: Tensor) -> float:
    return float((precision * recall.diff(prepend=floats(0))).sum())


@exercise(
    _curves,
    {
        "you used trapezoids, as much tutorial code does. VOC's curve is a staircase under the envelope.": (
            lambda p, r: torch.trapezoid(torch.cat([floats(1), p]), torch.cat([floats(0), r]))
        ),
        "the envelope is missing. Replace each precision by the best at that place or later.": _area,
        "your envelope runs from the left. It takes the best of what comes later: flip, cummax, flip.": (
            lambda p, r: _area(p.cummax(0).values, r)
        ),
        "the first step is missing. Recall starts from 0.": (lambda p, r: (metrics.envelope(p)[1:] * r.diff()).sum()),
    },
)
def ap_area(precision: Tensor, recall: Tensor) -> float:
    return _area(metrics.envelope(precision), recall)


def _test_sets(generator: Generator) -> Cases:
    yield flags(1, 0, 1, 0, 0, 1), 4, 5
    yield flags(0, 1), 1, 5
    yield flags(0, 1), 2, 2
    yield flags(1, 0, 1), 4, 1
    for count in (30, 80):
        yield *random_hits(generator, count), 2 * pick(generator, 4, 20) + 1 if count == 30 else 37


def _miss_rates(hits: Tensor, objects: int, pictures: int) -> Tensor:
    return 1 - (hits & ((~hits).cumsum(0) <= pictures * torch.logspace(-2, 0, 9)[:, None])).sum(dim=1) / objects


@exercise(
    _test_sets,
    {
        "you took the ordinary mean. Take the mean of the logarithms, and then exp.": (
            lambda *case: _miss_rates(*case).mean()
        ),
        "the false positives are divided by the objects. They are counted per image.": (
            lambda hits, n, _: log_average_miss_rate(hits, n, n)
        ),
        "you returned the mean of the logarithms. Undo the logarithm with exp.": (
            lambda *case: _miss_rates(*case).log().mean()
        ),
        "an FPPI equal to the budget is too much. It is allowed: use ≤.": (
            lambda hits, n, pictures: _miss_rates(hits, n, 0.9999 * pictures).log().mean().exp()
        ),
    },
)
def log_average_miss_rate(hits: Tensor, objects: int, pictures: int) -> float:
    return analysis.log_average_miss_rate(hits, objects, pictures)


def _errors(generator: Generator) -> Cases:
    groups = whole(0, 0, 1)
    yield floats(A, [6, 0, 16, 10], A, A, FAR), whole(0, 0, 1, 2, 0), floats(A), whole(0), groups
    yield floats(A), whole(0), floats(A, [6, 0, 16, 10]), whole(2, 0), groups
    yield floats([9, 0, 19, 10]), whole(0), floats(A), whole(0), groups
    yield floats([0, 0, 10, 5], [0, 0, 10, 1]), whole(0, 0), floats(A), whole(0), groups
    true = random_boxes(generator, 3)
    boxes = torch.cat([near(generator, true, 8), random_boxes(generator, 12)])
    yield boxes, torch.randint(3, (20,), generator=generator), true, torch.randint(3, (3,), generator=generator), groups


def _by_nearest(boxes: Tensor, labels: Tensor, true_boxes: Tensor, true_labels: Tensor, groups: Tensor) -> Tensor:
    nearest = iou(boxes[:, None], true_boxes).argmax(dim=1, keepdim=True)
    return torch.cat(
        [error_kinds(boxes[[k]], labels[[k]], true_boxes[n], true_labels[n], groups) for k, n in enumerate(nearest)]
    )


@exercise(
    _errors,
    {
        "each box is held only against the object that it overlaps most. Try each rule on all the objects.": _by_nearest,
        "similar classes are not told from the others. Compare groups[label] with groups[true_labels].": (
            lambda *case: error_kinds(*case[:4], torch.arange(3))
        ),
        "the kinds are numbered from 1. Correct is 0.": (lambda *case: error_kinds(*case) + 1),
    },
)
def error_kinds(boxes: Tensor, labels: Tensor, true_boxes: Tensor, true_labels: Tensor, groups: Tensor) -> Tensor:
    return analysis.error_kinds(boxes, labels, true_boxes, true_labels, groups)


def _two_opinions(generator: Generator) -> Cases:
    yield floats(A, FAR), whole(0, 0), floats([0, 0, 10, 8], [0, 0, 10, 5], FAR), floats(0.5, 0.6, 0.9), whole(0, 0, 1)
    yield floats(A), whole(0), floats(A, [0, 0, 10, 8]), floats(0.1, 0.9), whole(0, 0)
    yield floats(A), whole(0), torch.zeros(0, 4), floats(), whole()
    boxes, labels = random_boxes(generator, 5), torch.randint(2, (13,), generator=generator)
    yield boxes, labels[:5], near(generator, boxes, 8), torch.rand(8, generator=generator), labels[5:]


@exercise(
    _two_opinions,
    {
        "a box of another class backs it too. Only the same class does.": (
            lambda b, c, other, s, d: agreement(b, 0 * c, other, s, 0 * d)
        ),
        "you added up all the backing. Take the best, or duplicates would count again and again.": (
            lambda b, c, other, s, d: (s * iou(b[:, None], other) * (c[:, None] == d)).sum(1)
        ),
        "the other detector's scores are left out. Multiply them with the IoU.": (
            lambda b, c, other, s, d: agreement(b, c, other, torch.ones_like(s), d)
        ),
    },
)
def agreement(boxes: Tensor, labels: Tensor, other_boxes: Tensor, other_scores: Tensor, other_labels: Tensor) -> Tensor:
    return analysis.agreement(boxes, labels, other_boxes, other_scores, other_labels)

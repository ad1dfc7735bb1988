"""What one mAP hides: other summaries of a ranking, its uncertainty, and the kinds of error behind it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from .boxes import Detections, Truth, iou
from .metrics import (
    FALSE_POSITIVE,
    IGNORED,
    TRUE_POSITIVE,
    Method,
    Ranking,
    average_precision,
    count_objects,
    image_of,
    match,
    precision_recall,
)

BACKGROUND = -1  # in place of a class number
ERRORS = ("correct", "localisation", "similar", "other", "background")
# Classes that are easily confused. The grouping is ours.
SIMILAR = (
    ("aeroplane", "bicycle", "boat", "bus", "car", "motorbike", "train"),
    ("bird", "cat", "cow", "dog", "horse", "person", "sheep"),
    ("chair", "diningtable", "sofa"),
)


def f1(precision: Tensor, recall: Tensor) -> Tensor:
    """Their harmonic mean, and 0 where both are 0."""
    return (2 * precision * recall / (precision + recall)).nan_to_num()


def best_f1(hits: Tensor, objects: int) -> float:
    """The highest F1 at any cut of the ranking."""
    precision, recall = precision_recall(hits, objects)
    return float(f1(precision, recall).max()) if len(hits) else 0.0


def log_average_miss_rate(hits: Tensor, objects: int, images: int) -> float:
    """The geometric mean of 1 − recall, at nine budgets from 0.01 to 1 false positives an image. Lower is better."""
    budgets = images * 10 ** (torch.arange(-8, 1).double() / 4)
    affordable = (~hits).cumsum(0) <= budgets[:, None] + 1e-9  # [9, K]
    misses = 1 - (hits & affordable).sum(dim=1).double() / objects
    return float(misses.clamp(min=1e-10).log().mean().exp())


def bootstrap(
    ranking: Ranking,
    measure: Callable[[Tensor, int], float],
    rounds: int = 500,
    seed: int = 0,
    images: int | None = None,
) -> Tensor:
    """`measure(hits, objects)` on other test sets [rounds], each drawn from this one's images with replacement.

    They are as large as this one, or have so many `images`. With one seed, two detectors meet the same draws,
    so their values can be subtracted. A draw with no object is NaN.
    """
    generator = torch.Generator().manual_seed(seed)
    count = len(ranking.objects_each)
    values = []
    for _ in range(rounds):
        copies = torch.randint(count, (images or count,), generator=generator).bincount(minlength=count)
        hits, objects = ranking.resampled(copies)
        values.append(measure(hits, objects) if objects else torch.nan)
    return torch.tensor(values)


def map_interval(ranked: dict[str, Ranking], method: Method = "11-point", rounds: int = 1000) -> tuple[float, float]:
    """The middle 95% of mAP over the bootstrap's test sets. Every class meets the same draws of images."""
    draws = [bootstrap(each, partial(average_precision, method=method), rounds) for each in ranked.values()]
    low, high = torch.stack(draws).nanmean(dim=0).nanquantile(torch.tensor([0.025, 0.975])).tolist()
    return low, high


def class_groups(classes: Sequence[str]) -> Tensor:
    """A number [C] for each class, which similar classes share."""
    shared = {name: -1 - number for number, group in enumerate(SIMILAR) for name in group}
    return torch.tensor([shared.get(name, label) for label, name in enumerate(classes)])


def error_kinds(boxes: Tensor, labels: Tensor, true_boxes: Tensor, true_labels: Tensor, groups: Tensor) -> Tensor:
    """For each detection [K] of one image, the first of the ERRORS whose rule it meets."""
    overlap = iou(boxes[:, None], true_boxes)  # [K, objects]
    touches = overlap > 0.1
    same_class = labels[:, None] == true_labels
    similar_class = groups[labels, None] == groups[true_labels]
    rules = [same_class & (overlap >= 0.5), same_class & touches, similar_class & touches, touches]
    met = [rule.any(dim=1) for rule in rules]
    background = torch.ones(len(boxes), dtype=torch.bool)
    return torch.stack([*met, background]).int().argmax(dim=0)


def error_shares(
    detections: Sequence[Detections], truths: Sequence[Truth], kinds_of: Callable[..., Tensor] = error_kinds
) -> dict[str, float]:
    """The paper's Figure 4: the kinds among each class's N best detections, if it has N objects; averaged over classes.

    A second box on a found object counts as localisation. A box on a difficult object does not count.
    """
    groups = class_groups(detections[0].classes)
    verdicts = torch.cat([match(found, truth) for found, truth in zip(detections, truths, strict=True)])
    boxes = torch.cat([found.boxes for found in detections])
    labels = torch.cat([found.labels for found in detections])
    image = image_of(detections)
    best_first = torch.cat([found.scores for found in detections]).argsort(descending=True, stable=True)

    fractions = []
    for label, count in count_objects(truths).items():
        counted = (labels == label) & (verdicts != IGNORED)
        top = best_first[counted[best_first]][:count]
        counts = torch.zeros(len(ERRORS))
        for number in image[top].unique().tolist():
            rows = top[image[top] == number]
            kinds = kinds_of(boxes[rows], labels[rows], truths[number].boxes, truths[number].labels, groups).long()
            kinds = torch.where(verdicts[rows] == TRUE_POSITIVE, 0, kinds.clamp(min=1))
            counts += kinds.bincount(minlength=len(ERRORS))
        fractions.append(counts / counts.sum())
    return dict(zip(ERRORS, torch.stack(fractions).nanmean(dim=0).tolist(), strict=True))


def best_threshold(ranked: dict[str, Ranking]) -> tuple[float, float]:
    """The one threshold at which F1 over all the classes together is highest, and that F1."""
    scores, order = torch.cat([each.scores for each in ranked.values()]).sort(descending=True, stable=True)
    hits = torch.cat([each.hits for each in ranked.values()])[order]
    if not hits.any():
        return 1.0, 0.0
    values = f1(*precision_recall(hits, sum(each.objects for each in ranked.values())))
    next_scores = torch.cat([scores[1:], torch.zeros(1)])
    values[scores == next_scores] = -1  # no threshold can part equal scores
    cut = values.argmax()
    return float(scores[cut] + next_scores[cut]) / 2, float(values[cut])


def found_objects(detections: Detections, truth: Truth) -> Tensor:
    """Whether each object [objects] of one image has a true positive."""
    found = torch.zeros(len(truth), dtype=torch.bool)
    right = detections[match(detections, truth) == TRUE_POSITIVE]
    if len(right):
        overlaps = iou(right.boxes[:, None], truth.boxes) * (right.labels[:, None] == truth.labels)
        found[overlaps.argmax(dim=1)] = True
    return found


def confusions(detections: Detections, truth: Truth) -> list[tuple[int, int]]:
    """A (true class, detected class) for each detection and each object of one image. Either may be BACKGROUND.

    A false positive that lies on a missed object, at an IoU of 0.5, took it for the wrong class.
    """
    detections = detections[detections.scores.argsort(descending=True, stable=True)]
    verdicts = match(detections, truth)
    pairs = [(label, label) for label in detections.labels[verdicts == TRUE_POSITIVE].tolist()]
    missed = ~found_objects(detections, truth) & ~truth.difficult
    wrong = detections[verdicts == FALSE_POSITIVE]
    for box, label in zip(wrong.boxes, wrong.labels.tolist(), strict=True):
        overlaps = iou(box, truth.boxes) * (missed & (truth.labels != label))
        if (overlaps >= 0.5).any():
            missed[overlaps.argmax()] = False
            pairs.append((int(truth.labels[overlaps.argmax()]), label))
        else:
            pairs.append((BACKGROUND, label))
    return pairs + [(label, BACKGROUND) for label in truth.labels[missed].tolist()]


def agreement(boxes: Tensor, labels: Tensor, other_boxes: Tensor, other_scores: Tensor, other_labels: Tensor) -> Tensor:
    """How much another detector backs each box [K]: its best score × IoU among its boxes of the same class."""
    backing = other_scores * iou(boxes[:, None], other_boxes) * (labels[:, None] == other_labels)
    return torch.cat([backing, backing.new_zeros(len(boxes), 1)], dim=1).amax(dim=1)


def combine(found: Detections, other: Detections, agreement_of: Callable[..., Tensor] = agreement) -> Detections:
    """Raise each score by the other detector's agreement. The paper does this without giving its formula."""
    boost = agreement_of(found.boxes, found.labels, other.boxes, other.scores, other.labels)
    return replace(found, scores=found.scores + boost)

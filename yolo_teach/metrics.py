"""Average precision as the PASCAL VOC challenge defines it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from .boxes import Detections, Truth, iou
from .errors import InputError

Method = Literal["11-point", "area", "coco"]  # VOC2007's rule, the rule from VOC2010 on, and COCO's
TRUE_POSITIVE = 1
FALSE_POSITIVE = 0
IGNORED = -1


def match(detections: Detections, truth: Truth, min_iou: float = 0.5) -> Tensor:
    """Judge each detection [K] in one image: TRUE_POSITIVE, FALSE_POSITIVE or IGNORED.

    Each is held against the ground truth of its class that it overlaps most, and gets no second choice.
    """
    verdicts = torch.full([len(detections)], FALSE_POSITIVE)
    if len(truth) == 0:
        return verdicts
    same_class = detections.labels[:, None] == truth.labels  # [K, objects]
    overlaps = torch.where(same_class, iou(detections.boxes[:, None], truth.boxes), -1)
    overlap, nearest = overlaps.max(dim=1)  # [K] each

    best_first = detections.scores.argsort(descending=True, stable=True)
    close_enough = best_first[overlap[best_first] >= min_iou]
    found = set()
    for k, target in zip(close_enough.tolist(), nearest[close_enough].tolist(), strict=True):
        if truth.difficult[target]:
            verdicts[k] = IGNORED
        elif target not in found:  # a second detection of an object stays a false positive
            verdicts[k] = TRUE_POSITIVE
            found.add(target)
    return verdicts


def image_of(images: Sequence[Detections] | Sequence[Truth]) -> Tensor:
    """For all their boxes in a row, the number of each one's image."""
    return torch.repeat_interleave(torch.tensor([len(each) for each in images]))


def precision_recall(hits: Tensor, objects: int) -> tuple[Tensor, Tensor]:
    """Both [K], after each detection. `hits` [K] marks the true positives, best score first."""
    true_positives = hits.double().cumsum(0)
    precision = true_positives / torch.arange(1, len(hits) + 1)
    recall = true_positives / objects
    return precision, recall


def envelope(precision: Tensor) -> Tensor:
    """At each place, the best precision there or further down the ranking."""
    return precision.flip(0).cummax(0).values.flip(0)


def average_precision(hits: Tensor, objects: int, method: Method = "11-point") -> float:
    """AP of one class at one IoU threshold; `objects` is above 0."""
    precision, recall = precision_recall(hits, objects)
    if method == "area":  # each true positive adds a step of recall, 1 / objects wide
        return float(envelope(precision)[hits.bool()].sum() / objects)
    if method == "11-point":  # i / 10 and not i × 0.1, because 3 × 0.1 > 0.3 in floating point
        levels = torch.arange(11).double() / 10
    elif method == "coco":  # pycocotools does multiply, and we agree with it
        levels = torch.from_numpy(np.linspace(0, 1, 101))
    else:
        raise InputError(f"the AP method is '11-point', 'area' or 'coco', not {method!r}")
    reached = torch.searchsorted(recall, levels)  # the first place where recall is at least each level
    return float(envelope(precision)[reached[reached < len(hits)]].sum() / len(levels))


@dataclass(frozen=True, eq=False)
class Ranking:
    """One class's detections from all the images, best score first, without the ignored ones."""

    scores: Tensor  # [K]
    hits: Tensor  # [K] True for a true positive
    picture: Tensor  # [K] which image each came from
    objects_each: Tensor  # [images] how many there were to find

    @property
    def objects(self) -> int:
        return int(self.objects_each.sum())

    def resampled(self, copies: Tensor) -> tuple[Tensor, int]:
        """The hits and objects of a test set that holds each image so many times [images]."""
        return self.hits.repeat_interleave(copies[self.picture]), int((self.objects_each * copies).sum())


def count_objects(truths: Sequence[Truth]) -> dict[int, int]:
    """How many objects there are to find, for each class number that has any."""
    counts = Counter(label for truth in truths for label in truth.labels[~truth.difficult].tolist())
    if not counts:
        raise InputError("there is no object to find in these images, so AP is undefined")
    return dict(sorted(counts.items()))


def rankings(detections: Sequence[Detections], truths: Sequence[Truth], min_iou: float = 0.5) -> dict[str, Ranking]:
    """A ranking for each class with objects to find. Detections and ground truth number the classes alike."""
    present = count_objects(truths)
    verdicts = torch.cat([match(found, truth, min_iou) for found, truth in zip(detections, truths, strict=True)])
    scores = torch.cat([found.scores for found in detections])
    labels = torch.cat([found.labels for found in detections])
    image = image_of(detections)

    true_labels = torch.cat([truth.labels for truth in truths])
    difficult = torch.cat([truth.difficult for truth in truths])
    true_image = image_of(truths)

    ranked = {}
    for label in present:
        rows = torch.where((labels == label) & (verdicts != IGNORED))[0]
        rows = rows[scores[rows].argsort(descending=True, stable=True)]
        objects = true_image[(true_labels == label) & ~difficult].bincount(minlength=len(truths))
        name = detections[0].classes[label]
        ranked[name] = Ranking(scores[rows], verdicts[rows] == TRUE_POSITIVE, image[rows], objects)
    return ranked


@dataclass(frozen=True)
class Score:
    """AP by class, from 0 to 1. A class with no object to find has no AP, and is left out."""

    ap: dict[str, float]
    method: Method
    min_iou: float
    images: int

    @property
    def mean_ap(self) -> float:
        return fmean(self.ap.values())

    def __str__(self) -> str:
        rule = "COCO, IoU 0.5 to 0.95" if self.method == "coco" else f"VOC {self.method}, IoU {self.min_iou:g}"
        return f"mAP {100 * self.mean_ap:.1f} ({rule}, {self.images} images)"


def mean_average_precision(
    detections: Sequence[Detections], truths: Sequence[Truth], method: Method = "11-point", min_iou: float = 0.5
) -> Score:
    """Score one `Detections` for each image against its `Truth`, by one of VOC's two methods."""
    if method == "coco":
        raise InputError("COCO also matches in its own way: call coco_average_precision")
    ranked = rankings(detections, truths, min_iou)
    ap = {name: average_precision(each.hits, each.objects, method) for name, each in ranked.items()}
    return Score(ap, method, min_iou, len(truths))

"""Average precision as the PASCAL VOC challenge defines it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import torch
from torch import Tensor

from .boxes import Detections, Truth, iou
from .errors import InputError

Method = Literal["11-point", "area"]  # VOC2007's rule, and the rule from VOC2010 on
HIT, MISS, IGNORED = 1, 0, -1


def match(detections: Detections, truth: Truth, min_iou: float = 0.5) -> Tensor:
    """Judge each detection [K] in one picture: HIT, MISS (a false positive) or IGNORED.

    A detection points at the true box of its class that it overlaps most. With too little overlap it is a miss;
    if that object is difficult it is ignored. Of the detections that point at one object, only the one with the
    best score is a hit. The others are misses: they get no second choice.
    """
    verdicts = torch.full((len(detections),), MISS)
    if len(truth) == 0:
        return verdicts
    same_class = detections.labels[:, None] == truth.labels
    overlap, nearest = torch.where(same_class, iou(detections.boxes[:, None], truth.boxes), -1).max(dim=1)

    best_first = detections.scores.argsort(descending=True, stable=True)
    close = best_first[overlap[best_first] >= min_iou]
    winner: dict[int, int] = {}
    for detection, found in zip(close.tolist(), nearest[close].tolist(), strict=True):
        winner.setdefault(found, detection)
    verdicts[list(winner.values())] = HIT
    verdicts[close[truth.difficult[nearest[close]]]] = IGNORED
    return verdicts


def average_precision(hits: Tensor, objects: int, method: Method = "11-point") -> float:
    """AP of one class. `hits` [K] says whether each detection was right, best score first; `objects` is above 0."""
    found = hits.long().cumsum(0)  # recall is found / objects
    precision = found.double() / torch.arange(1, len(hits) + 1)
    envelope = precision.flip(0).cummax(0).values.flip(0)  # the best precision at this recall or beyond
    if method == "area":  # each hit adds a step of recall, 1 / objects wide
        return float(envelope[hits.bool()].sum() / objects)
    if method == "11-point":  # recall ≥ i / 10, in whole numbers because 3 × 0.1 > 0.3 in floating point
        reached = torch.searchsorted(10 * found, torch.arange(11) * objects)
        return float(envelope[reached[reached < len(hits)]].sum() / 11)
    raise InputError(f"the AP method is '11-point' or 'area', not {method!r}")


@dataclass(frozen=True)
class Score:
    """AP by class, from 0 to 1. A class with no object to find has no AP, and is left out."""

    ap: dict[str, float]
    method: Method
    min_iou: float
    pictures: int

    @property
    def mean_ap(self) -> float:
        return fmean(self.ap.values())

    def __str__(self) -> str:
        return f"mAP {100 * self.mean_ap:.1f} (VOC {self.method}, IoU {self.min_iou:g}, {self.pictures} pictures)"


def mean_average_precision(
    detections: Sequence[Detections], truths: Sequence[Truth], method: Method = "11-point", min_iou: float = 0.5
) -> Score:
    """Score one `Detections` for each picture against its `Truth`. Both number the classes alike."""
    if not any((~truth.difficult).any() for truth in truths):
        raise InputError("there is no object to find in these pictures, so AP is undefined")
    verdicts = torch.cat([match(found, truth, min_iou) for found, truth in zip(detections, truths, strict=True)])
    best_first = torch.cat([found.scores for found in detections]).argsort(descending=True, stable=True)
    best_first = best_first[verdicts[best_first] != IGNORED]
    hits, labels = verdicts[best_first] == HIT, torch.cat([found.labels for found in detections])[best_first]

    objects = torch.cat([truth.labels[~truth.difficult] for truth in truths]).bincount().tolist()
    ap = {
        detections[0].classes[label]: average_precision(hits[labels == label], count, method)
        for label, count in enumerate(objects)
        if count
    }
    return Score(ap, method, min_iou, len(truths))

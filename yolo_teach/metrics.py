"""Average precision as the PASCAL VOC challenge defines it."""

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
HIT, MISS, IGNORED = 1, 0, -1


def match(detections: Detections, truth: Truth, min_iou: float = 0.5) -> Tensor:
    """Judge each detection [K] in one image: HIT, MISS (a false positive) or IGNORED.

    A detection points at the true box of its class that it overlaps most. With too little overlap it is a miss;
    if that object is difficult it is ignored. Of the detections that point at one object, only the one with the
    best score is a hit. The others are misses: they get no second choice.
    """
    return match_all([detections], [truth], min_iou)


def match_all(detections: Sequence[Detections], truths: Sequence[Truth], min_iou: float = 0.5) -> Tensor:
    """`match` for many images at once: the first image's verdicts, then the second's, and so on."""
    boxes, scores, labels = (
        torch.cat([getattr(each, name) for each in detections]) for name in ("boxes", "scores", "labels")
    )
    true_boxes, true_labels, difficult = (
        torch.cat([getattr(each, name) for each in truths]) for name in ("boxes", "labels", "difficult")
    )
    # A group is one class in one image. Each detection is paired with each object of its group.
    group, true_group = labels * len(truths) + image_of(detections), true_labels * len(truths) + image_of(truths)
    true_group, by_group = true_group.sort(stable=True)
    first = torch.searchsorted(true_group, group)
    count = torch.searchsorted(true_group, group, right=True) - first
    detection = torch.repeat_interleave(count)
    thing = by_group[(first - count.cumsum(0) + count)[detection] + torch.arange(len(detection))]

    overlap = iou(boxes[detection], true_boxes[thing])
    close = torch.where(overlap >= min_iou)[0]
    pointing = close[_best_of_each(detection[close], overlap[close])]
    detection, thing = detection[pointing], thing[pointing]
    verdicts = torch.full((len(scores),), MISS)
    verdicts[detection[_best_of_each(thing, scores[detection])]] = HIT
    verdicts[detection[difficult[thing]]] = IGNORED
    return verdicts


def image_of(images: Sequence[Detections] | Sequence[Truth]) -> Tensor:
    """For all their boxes in a row, the number of each one's image."""
    return torch.repeat_interleave(torch.tensor([each.boxes.shape[0] for each in images]))


def _best_of_each(keys: Tensor, values: Tensor) -> Tensor:
    """For each key, from the smallest up, the place of its highest value; the first among equals."""
    order = values.argsort(descending=True, stable=True)
    _, first = np.unique(keys[order].numpy(), return_index=True)
    return order[torch.from_numpy(first)]


def precision_recall(hits: Tensor, objects: int) -> tuple[Tensor, Tensor]:
    """Both [K], after each detection. `hits` [K] says whether each was right, best score first."""
    found = hits.double().cumsum(0)
    return found / torch.arange(1, len(hits) + 1), found / objects


def envelope(precision: Tensor) -> Tensor:
    """At each place, the best precision there or further down the ranking."""
    return precision.flip(0).cummax(0).values.flip(0)


def average_precision(hits: Tensor, objects: int, method: Method = "11-point") -> float:
    """AP of one class at one IoU threshold; `objects` is above 0."""
    precision, recall = precision_recall(hits, objects)
    if method == "area":  # each hit adds a step of recall, 1 / objects wide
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
    hits: Tensor  # [K]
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
    counts = (
        torch.cat([each.labels for each in truths])[~torch.cat([each.difficult for each in truths])].bincount()
        if truths
        else torch.zeros(0)
    )
    if not counts.any():
        raise InputError("there is no object to find in these images, so AP is undefined")
    return {label: count for label, count in enumerate(counts.tolist()) if count}


def rankings(detections: Sequence[Detections], truths: Sequence[Truth], min_iou: float = 0.5) -> dict[str, Ranking]:
    """A ranking for each class with objects to find. Detections and truths number the classes alike."""
    present = count_objects(truths)
    verdicts, image = match_all(detections, truths, min_iou), image_of(detections)
    scores, labels = torch.cat([each.scores for each in detections]), torch.cat([each.labels for each in detections])
    true_labels = torch.cat([each.labels for each in truths]).masked_fill(
        torch.cat([each.difficult for each in truths]), -1
    )
    true_image, counted = image_of(truths), labels.masked_fill(verdicts == IGNORED, -1).numpy()

    ranked = {}
    for label in present:
        rows = torch.from_numpy(np.flatnonzero(counted == label))
        rows = rows[scores[rows].argsort(descending=True, stable=True)]
        objects = true_image[true_labels == label].bincount(minlength=len(truths))
        ranking = Ranking(scores[rows], verdicts[rows] == HIT, image[rows], objects)
        ranked[detections[0].classes[label]] = ranking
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

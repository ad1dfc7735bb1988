"""Average precision as COCO defines it: ten IoU thresholds, 101 recalls, and a matching rule of its own."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .boxes import Detections, Truth, area, intersection, iou
from .metrics import FALSE_POSITIVE, IGNORED, TRUE_POSITIVE, Score, average_precision, count_objects

THRESHOLDS = np.linspace(0.5, 0.95, 10)
MAX_DETECTIONS = 100  # for each image and class


def coco_match(detections: Detections, truth: Truth) -> Tensor:
    """Judge each detection in one image, as `metrics.match` does, at each of the THRESHOLDS: [K, 10].

    Unlike in VOC, a detection whose best object is taken gets its next best. A difficult object is what COCO calls
    a crowd: it excuses any number of detections that lie inside it, and have found nothing better.
    """
    boxes = detections.boxes.double()[:, None]
    true_boxes = truth.boxes.double()
    crowd = truth.difficult.numpy()
    inside = intersection(boxes, true_boxes) / area(boxes).clamp(min=1e-12)
    overlaps = torch.where(truth.difficult, inside, iou(boxes, true_boxes))
    table = (overlaps * (detections.labels[:, None] == truth.labels)).numpy()  # [K, objects]

    in_crowd = table[:, crowd].max(axis=1, initial=0)[:, None] >= THRESHOLDS
    verdicts = np.where(in_crowd, IGNORED, FALSE_POSITIVE)
    table = table[:, ~crowd][:, ::-1]  # among equals, COCO takes the last object
    free = np.ones((len(THRESHOLDS), table.shape[1]), dtype=bool)
    best_first = detections.scores.argsort(descending=True, stable=True).numpy()
    for k in best_first[table[best_first].max(axis=1, initial=0) >= THRESHOLDS[0]]:
        offers = table[k] * free
        found = offers.max(axis=1) >= THRESHOLDS
        free[found, offers.argmax(axis=1)[found]] = False
        verdicts[k, found] = TRUE_POSITIVE
    return torch.from_numpy(verdicts)


def coco_average_precision(detections: Sequence[Detections], truths: Sequence[Truth]) -> Score:
    """COCO's main figure, over objects of all sizes. Detections and truths number the classes alike."""
    objects = count_objects(truths)
    kept = [_best_of_each_class(found) for found in detections]
    best_first = torch.cat([found.scores for found in kept]).argsort(descending=True, stable=True)
    verdicts = torch.cat([coco_match(found, truth) for found, truth in zip(kept, truths, strict=True)])[best_first]
    labels = torch.cat([found.labels for found in kept])[best_first]

    ap = {}
    for label, count in objects.items():
        ranked = [row[row != IGNORED] == TRUE_POSITIVE for row in verdicts[labels == label].T]  # one for each threshold
        each = [average_precision(hits, count, "coco") for hits in ranked]
        ap[detections[0].classes[label]] = float(np.mean(each))
    return Score(ap, "coco", 0.5, len(truths))


def _best_of_each_class(detections: Detections) -> Detections:
    found = detections[detections.scores.argsort(descending=True, stable=True)]
    of_class = found.labels[:, None] == found.labels.unique()
    place = of_class.cumsum(dim=0)[of_class]  # within its own class
    return found[place <= MAX_DETECTIONS]

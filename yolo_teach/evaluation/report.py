"""What a detector gets wrong on a data set, counted in several ways. `plots/report.py` lays it out as a page."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import torch

from ..analysis import BACKGROUND, best_threshold, confusions, error_shares, found_objects
from ..boxes import Detections, Truth, area
from ..data.dataset import Dataset
from ..data.locations import Where
from ..data.reading import as_dataset
from ..inference.detector import Detector
from ..metrics import Method, Ranking, Score, rankings
from ..system.files import atomically
from ..system.outputs import own_files
from ..zoo import as_detector
from .scoring import SCORED_SPLITS, detect_dataset, score_detections

SIZES = (0, 0.05, 0.15, 0.4, 1)  # an object's size is the root of the fraction of the image that its box covers


class Counts(NamedTuple):
    true_positives: int
    detections: int
    objects: int


class Mistakes(NamedTuple):
    image: int
    false_positives: int
    false_negatives: int


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A notebook displays it, and `save` writes it as one HTML file."""

    model: str
    dataset: Dataset  # numbered as the detections are
    detections: list[Detections]  # down to the faintest
    method: Method
    seen_in_training: int  # of the images

    @cached_property
    def truths(self) -> list[Truth]:
        return [sample.truth for sample in self.dataset]

    @cached_property
    def score(self) -> Score:
        return score_detections(self.detections, self.truths, self.method)

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        return rankings(self.detections, self.truths)

    @cached_property
    def threshold(self) -> float:
        """Where F1 is highest. All the counts below are of the detections above it."""
        return round(best_threshold(self.rankings)[0], 3)

    @cached_property
    def kept(self) -> list[Detections]:
        return [found[found.scores > self.threshold] for found in self.detections]

    @cached_property
    def _pairs(self) -> list[list[tuple[int, int]]]:
        return [confusions(found, truth) for found, truth in zip(self.kept, self.truths, strict=True)]

    @cached_property
    def confusion(self) -> Counter[tuple[int, int]]:
        """By true class and detected class."""
        return Counter(pair for pairs in self._pairs for pair in pairs)

    @cached_property
    def by_class(self) -> dict[str, Counts]:
        """For each class that has an object or a detection."""
        objects: Counter[int] = Counter()
        detections: Counter[int] = Counter()
        for (true, detected), count in self.confusion.items():
            objects[true] += count
            detections[detected] += count
        return {
            name: Counts(self.confusion[label, label], detections[label], objects[label])
            for label, name in enumerate(self.dataset.classes)
            if objects[label] or detections[label]
        }

    @cached_property
    def errors(self) -> dict[str, float]:
        return error_shares(self.detections, self.truths)

    @cached_property
    def by_size(self) -> dict[tuple[float, float], tuple[int, int]]:
        """For each range of SIZES, how many objects were found, and how many there are."""
        counted = torch.cat([~truth.difficult for truth in self.truths])
        found = torch.cat([found_objects(*pair) for pair in zip(self.kept, self.truths, strict=True)])
        sizes = area(self.dataset.unit_boxes()[1]).sqrt()
        ranges = {(low, high): counted & (sizes > low) & (sizes <= high) for low, high in pairwise(SIZES)}
        return {key: (int(found[inside].sum()), int(inside.sum())) for key, inside in ranges.items()}

    @cached_property
    def worst(self) -> list[Mistakes]:
        """The images that have mistakes, those with the most first."""
        images = []
        for number, pairs in enumerate(self._pairs):
            wrong = [(true, detected) for true, detected in pairs if true != detected]
            false_positives = sum(detected != BACKGROUND for _, detected in wrong)
            false_negatives = sum(true != BACKGROUND for true, _ in wrong)
            if wrong:
                images.append(Mistakes(number, false_positives, false_negatives))
        return sorted(images, key=lambda each: -each.false_positives - each.false_negatives)

    def save(self, path: str | os.PathLike[str]) -> None:
        from ..plots.report import report_page

        file = Path(path).expanduser()
        with own_files(file), atomically(file) as partial:
            partial.write_text(report_page(self), encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        from ..plots.report import report_html

        return report_html(self)

    def __repr__(self) -> str:
        return f"Report({self.model}: {self.score}; best F1 above a score of {self.threshold:g})"


def report(detector: Detector | Where, dataset: Dataset | Where, method: Method = "11-point") -> Report:
    """Score a detector, and say what to fix. The model and the data may be named as on the command line."""
    detector = as_detector(detector)
    detections, scored = detect_dataset(detector, as_dataset(dataset, SCORED_SPLITS))
    seen = sum(sample.fingerprint in detector.trained_on for sample in scored)
    return Report(detector.origin, scored, detections, method, seen)

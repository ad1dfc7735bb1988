"""Distillation: pretraining with no labels. A small network, the student, learns to predict a teacher's features.

A label says one thing about an object. The teacher's map says 384 things about each of an image's 441 patches.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from ..data.augment import Views
from ..data.dataset import Dataset, Sample
from ..families.family import Function
from .cache import Cache
from .tasks import Detection, Targets, Task


def similarity(student: Tensor, teacher: Tensor) -> Tensor:
    """The mean cosine of the angle between two maps' features [N, channels, h, w]. It is 1 if they agree."""
    teacher = functional.interpolate(teacher, student.shape[-2:], mode="bilinear")
    return functional.cosine_similarity(student, teacher, dim=1).mean()


@dataclass
class Distillation(Task):
    """The teacher sees each image once. Its map is then zoomed, shifted and flipped as the student's pixels are."""

    teacher: Detection  # of whose network only the frozen backbone is used
    images: Dataset  # all that will be trained or validated on
    score_name = "similarity"

    def targets(self, samples: list[Sample], views: Views, side: int | None = None) -> Targets:
        features = self.features_of(samples)
        views = views.to(features.device)
        features = views.move(features)
        features = views.join(features)
        return Targets(features, 0, [])

    def loss(self, network: Function, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return {"features": 1 - similarity(network(inputs), targets)}

    def score(self, outputs: Iterable[Tensor], dataset: Dataset) -> float:
        pairs = zip(outputs, dataset, strict=True)
        return fmean(float(similarity(output[None], self.features_of([sample]).cpu())) for output, sample in pairs)

    def features_of(self, samples: list[Sample]) -> Tensor:
        """The teacher's features [N, channels, side, side], on its device."""
        rows = torch.tensor([self._row_of[sample.path] for sample in samples])
        return self._cache.to_inputs(self._cache.read(rows))

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self.teacher, self.images, "Teacher")

    @cached_property
    def _row_of(self) -> dict[Path, int]:
        return {sample.path: row for row, sample in enumerate(self._cache.dataset)}

"""What the trainer needs to know about a job: its inputs, targets, loss terms and score."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ..anchor_loss import anchor_loss
from ..anchors import Anchors
from ..data.augment import Views
from ..data.augment.paste import Paste, plan_pastes
from ..data.dataset import Dataset, Sample
from ..evaluation import score_outputs
from ..inference.detector import Detector
from ..inference.model import Model, to_input
from ..loss import Loss, yolo_loss
from ..models.two_stage import TERMS
from .recipe import Recipe

Forward = Callable[..., Tensor]  # runs the network


class Targets(NamedTuple):
    tensor: Tensor
    dropped: int  # boxes that lost their cell to a larger one
    pastes: list[Paste]  # what must be done to the inputs for the targets to be true


@dataclass
class Detection:
    model: Detector
    recipe: Recipe
    own_encode: Callable[..., Tensor] | None = None  # a learner's, in place of the library's
    own_loss: Callable[..., Tensor] | None = None
    score_name = "mAP"

    def prepare(self, image: Image.Image, sample: Sample) -> Tensor:
        return to_input(image, self.model.network.design)

    def targets(self, samples: list[Sample], views: Views, side: int | None = None) -> Targets:
        unit_boxes = torch.cat([self.model.network.design.to_unit(each.truth.boxes, each.size) for each in samples])
        labels = torch.cat([each.truth.labels for each in samples])
        difficult = torch.cat([each.truth.difficult for each in samples])  # not trained on, as in Darknet
        image = torch.arange(len(samples)).repeat_interleave(torch.tensor([len(each.truth) for each in samples]))

        unit_boxes, in_view = views.move_boxes(unit_boxes, image, side)
        keep = in_view & ~difficult
        counts = image[keep].bincount(minlength=len(samples)).tolist()
        boxes_each, labels_each = list(unit_boxes[keep].split(counts)), list(labels[keep].split(counts))
        if side is None:
            views.join_boxes(boxes_each, labels_each)
        pastes = plan_pastes(boxes_each, labels_each, views.paste)
        return Targets(*self.encode(boxes_each, labels_each), pastes)

    def encode(self, unit_boxes: list[Tensor], labels: list[Tensor]) -> tuple[Tensor, int]:
        grid = self.model.network.grid
        if not self.own_encode:
            return grid.encode(unit_boxes, labels)
        targets = torch.stack(
            [self.own_encode(*each, grid.S, grid.B, grid.C) for each in zip(unit_boxes, labels, strict=True)]
        )
        return targets.float(), sum(map(len, labels)) - int((targets[..., 4] > 0).sum())

    def loss(self, forward: Forward, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        grid, lambdas = self.model.network.grid, (self.recipe.lambda_coord, self.recipe.lambda_noobj)
        if not self.own_loss:
            return yolo_loss(forward(inputs), targets, grid, *lambdas)._asdict()
        terms = self.own_loss(forward(inputs).cpu(), targets.cpu(), grid.B, *lambdas)  # it need not know of devices
        return Loss(*terms.to(inputs.device))._asdict()

    def behaviour(self) -> list[float]:
        """The loss of a fixed batch. It tells functions apart by what they do, so that runs are not confused."""
        grid, generator = self.model.network.grid, torch.Generator().manual_seed(0)
        corners = torch.rand(4, 12, 2, 2, generator=generator).sort(dim=2).values.flatten(2)
        targets, _ = self.encode(list(corners), list(torch.randint(grid.C, (4, 12), generator=generator)))
        terms = self.loss(lambda output: output, torch.rand(targets.shape, generator=generator), targets)
        return [float(f"{term:.4g}") for term in terms.values()]

    def score(self, outputs: Iterable[Tensor], dataset: Dataset) -> float:
        return score_outputs(self.model, zip(dataset, outputs, strict=True)).mean_ap


class AnchorDetection(Detection):
    @cached_property
    def anchors(self) -> Anchors:
        assert self.model.anchors
        return self.model.anchors

    def encode(self, unit_boxes: list[Tensor], labels: list[Tensor]) -> tuple[Tensor, int]:
        return self.anchors.encode(unit_boxes, labels)

    def loss(self, forward: Forward, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return anchor_loss(forward(inputs), targets, self.anchors)


class TwoStageDetection(Detection):
    """Which regions learn from which object depends on the proposals, so the network works out its own loss."""

    def encode(self, unit_boxes: list[Tensor], labels: list[Tensor]) -> tuple[Tensor, int]:
        rows = [torch.cat([boxes, label[:, None]], dim=1) for boxes, label in zip(unit_boxes, labels, strict=True)]
        return pad_sequence(rows, batch_first=True, padding_value=-1), 0

    def loss(self, forward: Forward, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return dict(zip(TERMS, forward(inputs, targets), strict=True))


@dataclass
class Classification:
    """The paper's first stage. Each sample has one object, and its box is cut out to be the image."""

    model: Model
    recipe: Recipe
    score_name = "accuracy"

    def prepare(self, image: Image.Image, sample: Sample) -> Tensor:
        x1, y1, x2, y2 = sample.truth.boxes[0].tolist()
        return to_input(image.crop((int(x1), int(y1), math.ceil(x2), math.ceil(y2))), self.model.network.design)

    def targets(self, samples: list[Sample], views: Views, side: int | None = None) -> Targets:
        return Targets(torch.cat([each.truth.labels for each in samples]), 0, [])

    def loss(self, forward: Forward, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return {"classes": cross_entropy(forward(inputs), targets)}

    def score(self, outputs: Iterable[Tensor], dataset: Dataset) -> float:
        return fmean(
            int(output.argmax()) == int(each.truth.labels) for output, each in zip(outputs, dataset, strict=True)
        )


Task = Detection | Classification

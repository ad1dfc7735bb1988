"""What the trainer needs to know about a job: its inputs, targets, loss terms and score."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..boxes import pixels_to_unit
from ..data.augment import Views
from ..data.dataset import Dataset, Sample
from ..data.paste import Paste, plan_pastes
from ..detector import Detector
from ..evaluation import score_tensors
from ..loss import yolo_loss
from ..model import Model, to_input
from .recipe import Recipe


class Targets(NamedTuple):
    tensor: Tensor
    dropped: int  # boxes that lost their cell to a larger one
    pastes: list[Paste]  # what must be done to the inputs for the targets to be true


@dataclass
class Detection:
    model: Detector
    recipe: Recipe
    score_name = "mAP"

    def prepare(self, picture: Image.Image, sample: Sample) -> Tensor:
        return to_input(picture, self.model.network.design)

    def targets(self, samples: list[Sample], views: Views) -> Targets:
        unit_boxes = torch.cat([pixels_to_unit(each.truth.boxes, each.size) for each in samples])
        labels = torch.cat([each.truth.labels for each in samples])
        difficult = torch.cat([each.truth.difficult for each in samples])  # not trained on, as in Darknet
        picture = torch.arange(len(samples)).repeat_interleave(torch.tensor([len(each.truth) for each in samples]))

        unit_boxes, in_view = views.move_boxes(unit_boxes, picture)
        keep = in_view & ~difficult
        counts = picture[keep].bincount(minlength=len(samples)).tolist()
        boxes_each, labels_each = list(unit_boxes[keep].split(counts)), list(labels[keep].split(counts))
        pastes = plan_pastes(boxes_each, labels_each, views.paste)
        return Targets(*self.model.network.grid.encode(boxes_each, labels_each), pastes)

    def loss(self, output: Tensor, targets: Tensor) -> dict[str, Tensor]:
        grid, recipe = self.model.network.grid, self.recipe
        return yolo_loss(output, targets, grid, recipe.lambda_coord, recipe.lambda_noobj)._asdict()

    def score(self, outputs: Tensor, dataset: Dataset) -> float:
        return score_tensors(self.model, list(outputs), dataset).mean_ap


@dataclass
class Classification:
    """The paper's first stage. Each sample has one object, and its box is cut out to be the picture."""

    model: Model
    recipe: Recipe
    score_name = "accuracy"

    def prepare(self, picture: Image.Image, sample: Sample) -> Tensor:
        x1, y1, x2, y2 = sample.truth.boxes[0].tolist()
        return to_input(picture.crop((int(x1), int(y1), math.ceil(x2), math.ceil(y2))), self.model.network.design)

    def targets(self, samples: list[Sample], views: Views) -> Targets:
        return Targets(torch.cat([each.truth.labels for each in samples]), 0, [])

    def loss(self, output: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return {"classes": cross_entropy(output, targets)}

    def score(self, outputs: Tensor, dataset: Dataset) -> float:
        return float(
            (outputs.argmax(dim=1) == torch.cat([each.truth.labels for each in dataset.samples])).float().mean()
        )


Task = Detection | Classification

"""Make an untrained model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from ..data.dataset import Dataset
from ..data.voc import VOC_CLASSES
from ..errors import InputError
from ..grid import Grid
from ..inference.detector import Detector
from ..inference.model import Model
from ..models.layers import LayerDesign
from ..models.network import Design, Folder, Network
from ..models.student import StudentDesign
from ..presets import design_for
from ..system.devices import choose_device


def create(
    model: str | Design,
    classes: Sequence[str] = VOC_CLASSES,
    *,
    S: int = 7,
    B: int | None = None,
    seed: int = 0,
    device: str | None = None,
    backbone: Folder = None,
    anchors_from: Dataset | None = None,
    **changes: Any,
) -> Detector:
    """An untrained detector. `changes` are settings of its architecture, such as `size`, `width` and `batch_norm`.

    With `anchors_from`, the anchors of a network that has any are clustered from that data's boxes.
    """
    name = model if isinstance(model, str) else "own design"
    design = design_for(model, **changes) if isinstance(model, str) else replace(model, **changes)
    if B is None:
        B = 3 if name == "yolov1-local" else 2
    if not design.has_S_and_B and (S, B) != (7, 2):
        raise InputError(f"{name} has no grid like YOLOv1's, so S and B cannot be set")
    if anchors_from:
        design = design.fitted_to(anchors_from)
    return Detector(untrained(design, Grid(S, B, len(classes)), seed, device, backbone), tuple(classes), name)


def create_classifier(
    model: str, classes: Sequence[str], *, seed: int = 0, device: str | None = None, **changes: Any
) -> Model:
    """The early layers of an architecture as an untrained classifier: the paper's first stage."""
    design = design_for(model, classifier=True, **changes)
    return Model(untrained(design, Grid(1, 1, len(classes)), seed, device), tuple(classes), model)


def create_student(
    model: str, classes: Sequence[str], *, seed: int = 0, device: str | None = None, **changes: Any
) -> Model:
    """The same early layers, to be pretrained by distillation. They take the detector's own input size."""
    classifier = design_for(model, classifier=True, **changes)
    assert isinstance(classifier, LayerDesign)
    *layers, _average = classifier.layers
    design = StudentDesign(layers=tuple(layers), size=design_for(model, **changes).size)
    return Model(untrained(design, Grid(1, 1, len(classes)), seed, device), tuple(classes), model)


def untrained(design: Design, grid: Grid, seed: int, device: str | None, backbone: Folder = None) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return design.build(grid, backbone_folder=backbone).to(choose_device(device))

"""Transfer learning: start from weights that were trained for something else."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

from ..darknet.files import PUBLISHED, is_darknet_design
from ..darknet.weights import read_weights
from ..data.dataset import Dataset
from ..errors import InputError
from ..inference.detector import Detector
from ..inference.model import Model
from ..models.checkpoint import Checkpoint
from ..models.digest import weights_digest
from ..models.network import Folder
from ..presets import is_architecture
from ..system.files import file_digest
from .creating import create, untrained
from .loading import load
from .names import File, builtin_name, find_weights

LOAD_SETTINGS = ("cfg", "names", "device", "backbone", "size")


def for_training(
    model: File, dataset: Dataset, cluster_anchors: bool = True, seed: int = 0, **settings: Any
) -> Detector:
    """A detector for that data's classes: a new one if `model` names an architecture, or else those weights."""
    if not dataset.classes:
        raise InputError("the data has no labelled object to learn from")
    name = builtin_name(model, architectures=True)
    if name and is_architecture(name):
        return create(name, dataset.classes, seed=seed, anchors_from=dataset if cluster_anchors else None, **settings)
    changes = [each for each in settings if each not in LOAD_SETTINGS]
    if changes:
        raise InputError(f"{model} is no architecture's name, so {', '.join(changes)} cannot be set")
    return with_classes(load(model, **settings), dataset.classes, seed, settings.get("backbone"))


def start_from(model: Model, source: File) -> int:
    """Give a model the first layers of another, and return how many.

    `source` is a checkpoint or a run's folder, a Darknet backbone's file, or the name of either.
    """
    path = find_weights(source)
    body = model.network.body
    is_published = builtin_name(source) in PUBLISHED
    if is_published or path.suffix == ".safetensors":
        checkpoint = load(source, device="cpu").checkpoint() if is_published else Checkpoint.read(path)
        layers = _take_first_layers(body, checkpoint.weights)
        if layers == 0:
            raise InputError(
                f"not even the first layer of {source} fits; the architecture, width and batch norm must agree"
            )
        model.trained_on |= checkpoint.trained_on
        model.source_digest = weights_digest(checkpoint.weights, model.source_digest)
    elif is_darknet_design(model.network.design):
        layers = read_weights(path, body, partial=True)
        model.source_digest = file_digest(path)
    else:
        raise InputError(f"Darknet's weights do not fit {model.origin}, which has a timm backbone")
    model.origin += f" from {source}"
    return layers


def with_classes(detector: Detector, classes: Sequence[str], seed: int = 0, backbone: Folder = None) -> Detector:
    """A trained detector, ready to learn these classes. If they are not its own, the last layer is resized to suit."""
    if set(classes) == set(detector.classes):
        return detector
    old = detector.network
    network = untrained(old.design, replace(old.grid, C=len(classes)), seed, str(old.device), backbone)
    weights = network.body.state_dict()
    weights |= {name: each for name, each in old.body.state_dict().items() if each.shape == weights[name].shape}
    network.body.load_state_dict(weights)
    return replace(detector, network=network, classes=tuple(classes), fast=False)


def _take_first_layers(body: nn.Module, weights: dict[str, Tensor]) -> int:
    """Copy another network's layers from the first on, for as long as they fit. Returns how many did."""

    def shapes(state: dict[str, Tensor], layer: str) -> dict[str, torch.Size]:
        return {name: tensor.shape for name, tensor in state.items() if name.partition(".")[0] == layer}

    own = body.state_dict()
    taken = 0
    for layer, names in groupby(own, key=lambda name: name.partition(".")[0]):
        if shapes(own, layer) != shapes(weights, layer):
            break
        for name in names:
            own[name].copy_(weights[name])
        taken += 1
    return taken

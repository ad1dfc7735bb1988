"""Models by name: trained ones to `load`, and untrained ones to `create`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from .data.augment import Augmentation
from .detector import Detector
from .devices import choose_device
from .errors import InputError
from .grid import Grid
from .models.checkpoint import Checkpoint, blame
from .models.head import BackboneDesign
from .models.network import Design, Folder
from .training.recipe import Recipe

WEIGHTS = Path(__file__).parent / "weights"
PRESETS: dict[str, tuple[Design, Recipe]] = {
    "voc": (
        BackboneDesign(backbone="vit_small_patch14_dinov2.lvd142m", size=294),
        Recipe(epochs=45, augmentation=Augmentation(zoom=1.35, stretch=1.15, shift=0.22, flip=True)),
    ),
}


def load(model: str | os.PathLike[str] = "voc", *, device: str | None = None, backbone: Folder = None) -> Detector:
    """A trained detector: one of ours by name, a checkpoint, or the folder of a run (its best checkpoint).

    `backbone` is a folder that holds the backbone's model.safetensors, for use without the internet.
    """
    path = _find(model)
    checkpoint = Checkpoint.read(path)
    with blame(path), torch.random.fork_rng(devices=[]):
        network = checkpoint.design.build(checkpoint.grid, blank=True, backbone_folder=backbone)
        network.body.load_state_dict(checkpoint.weights, assign=True)
    origin = model if isinstance(model, str) and model in trained_names() else path.name
    return Detector(network.to(choose_device(device)).eval(), checkpoint.classes, origin, checkpoint.trained_on)


def create(
    model: str,
    classes: Sequence[str],
    *,
    S: int = 7,
    B: int = 2,
    seed: int = 0,
    device: str | None = None,
    backbone: Folder = None,
    **changes: Any,
) -> Detector:
    """An untrained detector for these classes. `changes` replace fields of its design, such as `size`."""
    if model not in PRESETS:
        raise InputError(f"no architecture is named {model!r}; there are: {', '.join(PRESETS)}")
    if not classes:
        raise InputError("a detector needs at least one class, and the data has no labelled object")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = replace(PRESETS[model][0], **changes).build(Grid(S, B, len(classes)), backbone_folder=backbone)
    return Detector(network.to(choose_device(device)), tuple(classes), model)


def trained_names() -> list[str]:
    return sorted(path.stem for path in WEIGHTS.glob("*.safetensors"))


def _find(model: str | os.PathLike[str]) -> Path:
    if model in trained_names():
        return WEIGHTS / f"{model}.safetensors"
    path = Path(model).expanduser()
    path = path / "best.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: no such file, and no trained model of that name ({', '.join(trained_names())})")
    return path

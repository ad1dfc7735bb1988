"""The architectures and the recipes that have names."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ..data.augment import Augmentation
from ..errors import InputError
from ..models import later, yolov1
from ..models.graph import AnchorDesign
from ..models.head import BackboneDesign
from ..models.network import Design, check_width
from ..models.two_stage import TwoStageDesign
from ..training.recipe import Recipe

DINO = "vit_small_patch14_dinov2.lvd142m"
MOBILENET = "mobilenetv2_100.ra_in1k"
MOVES = Augmentation(zoom=1.35, stretch=1.15, shift=0.22, flip=True)
FROZEN = Recipe(epochs=30, optimizer="muon", augmentation=replace(MOVES, paste=0.5), holdout=0.05, keep="last")
ANCHORS = Recipe(
    epochs=40,
    batch_size=8,
    optimizer="muon",
    learning_rate=2e-3,
    weight_decay=0.05,
    max_gradient_norm=50,
    augmentation=replace(MOVES, colour=1.4, mosaic=0.5),
)
RECIPES = {
    "modern": Recipe(epochs=60, batch_size=64, learning_rate=3e-3, wide=200, augmentation=replace(MOVES, colour=1.5)),
    # The paper does not say how long it warms up, and the flips are Darknet's.
    "paper": Recipe(
        epochs=135,
        batch_size=64,
        optimizer="sgd",
        learning_rate=1e-2,
        schedule="steps",
        warm_up=5 / 135,
        weight_decay=5e-4,
        max_gradient_norm=None,
        augmentation=Augmentation(zoom=1.2, shift=0.2, flip=True, colour=1.5),
        holdout=0,
    ),
    "anchors": ANCHORS,
    # The recipes that made the weights of these names. `masks` was then trained on at a larger size.
    "voc": replace(FROZEN, epochs=55, augmentation=replace(MOVES, paste=0.5, restyle=0.2, dropout=0.1), holdout=0),
    "voc-fast": replace(FROZEN, epochs=60, augmentation=replace(MOVES, paste=0.2), holdout=0),
    "voc-laptop": replace(FROZEN, epochs=14, augmentation=MOVES, holdout=0),
    "one-stage": FROZEN,
    "two-stage": Recipe(epochs=16, batch_size=16, optimizer="muon", augmentation=MOVES, holdout=0.05, keep="last"),
    "masks": replace(
        ANCHORS,
        epochs=12,
        batch_size=4,
        learning_rate=4e-3,
        max_gradient_norm=200,  # a collage holds ten times the objects, and the loss is their sum
        augmentation=Augmentation(flip=True, colour=1.4, collage=1),
        holdout=0,
        keep="last",
    ),
    "shapes": Recipe(
        epochs=16,
        learning_rate=4e-3,
        wide=150,
        augmentation=Augmentation(zoom=1.15, shift=0.1, flip=True),
        holdout=0.05,
    ),
}


def _on_backbone(backbone: str, size: int = 448, width: float = 1.0, frozen: bool = True, int8: bool = False) -> Design:
    width = 32 * max(1, round(5 * check_width(width)))
    return BackboneDesign(backbone=backbone, size=size, width=width, frozen=frozen, int8=int8)


def _two_stage(size: int = 294, width: float = 1.0) -> Design:
    return TwoStageDesign(backbone=DINO, size=size, width=32 * max(1, round(4 * check_width(width))))


ARCHITECTURES: dict[str, Callable[..., Design]] = {
    **{name: partial(yolov1.design, name) for name in yolov1.TABLES},
    **{name: partial(later.design, name) for name in later.NETWORKS},
    "masks": partial(later.on_backbone, "yolov3", MOBILENET, size=608, ignore=0.5),
    "voc": partial(_on_backbone, DINO, size=294),
    "voc-fast": partial(_on_backbone, DINO, size=126, int8=True),
    "voc-laptop": partial(_on_backbone, DINO, size=252, int8=True),
    "one-stage": partial(_on_backbone, DINO, size=294),
    "voc-resnet18": partial(_on_backbone, "resnet18.a1_in1k", size=294),
    "two-stage": _two_stage,
    "shapes": partial(yolov1.design, "shapes", size=56),
}


def is_architecture(name: str) -> bool:
    return name in ARCHITECTURES or name.startswith(tuple(f"{head}:" for head in ("timm", *later.HEADS)))


def design_for(name: str, **changes: Any) -> Design:
    """One of the ARCHITECTURES, or a head on a timm backbone: `timm:NAME` for YOLOv1's, `yolov3:NAME` and so on."""
    head, _, backbone = name.partition(":")
    if backbone and head == "timm":
        make: Callable[..., Design] = partial(_on_backbone, backbone)
    elif backbone and head in later.HEADS:
        make = partial(later.on_backbone, head, backbone)
    elif name in ARCHITECTURES:
        make = ARCHITECTURES[name]
    else:
        raise InputError(
            f"no architecture is named {name!r}; there are: {', '.join(ARCHITECTURES)}, timm:NAME, yolov3:NAME"
        )
    if unknown := [key for key in changes if key not in inspect.signature(make).parameters]:
        raise InputError(f"{name} has no setting {', '.join(unknown)}")
    return make(**changes)


def recipe_for(name: str, design: Design) -> Recipe:
    """The recipe that made our weights of this name, or else the one for this kind of network."""
    if name in ARCHITECTURES and name in RECIPES and getattr(design, "frozen", True):
        return RECIPES[name]
    if isinstance(design, AnchorDesign):
        return RECIPES["anchors"]
    if isinstance(design, TwoStageDesign):
        return RECIPES["two-stage"]
    return RECIPES["one-stage" if isinstance(design, BackboneDesign) and design.frozen else "modern"]

"""Choose a network and a recipe from the data and the device, and say why.

The choice never depends on a measured time, so the same command makes the same choice, and can resume.
"""

import math
import time
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import torch

from ..boxes import area
from ..data.check import lost_to_grid
from ..data.dataset import Dataset
from ..errors import InputError
from ..inference.detector import Detector
from ..presets import RECIPES
from . import flip
from .recipe import Recipe

PATCH = 14  # pixels. DINOv2 gives one place on its map for each patch.
SIDES = (21, 24, 28, 32, 36, 42, 48)  # of that map
PATCHES_ACROSS = 2.5  # that a small object should span
CPU_BUDGET = 560_000  # patches that two cores put through the backbone in about four minutes
OTHER_WORK = 300  # validation and the head's training cost about as much as so many more images
SMALL_DATA_SET = 400  # images. A larger one gets a larger budget, in proportion.
MIN_STEPS = 800
MIN_EPOCHS = 16
CHECKS = 8
STEP_OVERHEAD = 2  # augmentation, the loss and the optimiser take about as long as the head itself


@dataclass(frozen=True)
class Choice:
    architecture: str
    settings: dict[str, Any]  # for `create`
    recipe: Recipe
    reasons: list[str]


def choose(dataset: Dataset, device: torch.device, has_validation: bool, size: int | None = None) -> Choice:
    """With `size`, that input size is kept, and the rest follows it."""
    sizes = area(dataset.unit_boxes()[1]).sqrt()
    if len(sizes) == 0:
        raise InputError("the data has no labelled object to learn from")
    small = float(sizes.quantile(0.25))
    side, why_size = (size // PATCH, "as you asked") if size else _side(small, len(dataset), device)
    upsample, why_grid = _upsample(dataset, small, max(side, 1))
    recipe = _recipe(len(dataset), has_validation, device)

    size = size or side * PATCH
    steps = recipe.epochs * recipe.steps_per_epoch(len(dataset) - round(recipe.holdout * len(dataset)))
    reasons = [
        "Network: an anchor-free head on a frozen DINOv2, because a pretrained backbone needs the fewest images.",
        f"Input: {size} pixels, {why_size}.",
        f"Grid: {side * upsample}×{side * upsample}, {why_grid}.",
        f"Length: {steps} steps of {recipe.batch_size} images ({recipe.epochs} epochs), for {len(dataset)} images.",
    ]
    if recipe.holdout:
        reasons.append(f"Validation: on {recipe.holdout:.0%} of the images, because the data has no split val.")
    return Choice("anchor-free", {"size": size, "upsample": upsample}, recipe, reasons)


def _side(small: float, images: int, device: torch.device) -> tuple[int, str]:
    wanted = next((side for side in SIDES if side * small >= PATCHES_ACROSS), SIDES[-1])
    affordable = SIDES[-1]
    if device.type == "cpu":
        budget = CPU_BUDGET / (min(images, SMALL_DATA_SET) + OTHER_WORK)
        affordable = max(side for side in SIDES if side**2 <= budget)
    about = f"a quarter of the objects span under {small:.0%} of their image's side"
    if wanted > affordable:
        return affordable, f"because {about}. With more time or a GPU, try --size {wanted * PATCH}"
    if wanted > SIDES[0]:
        return wanted, f"because {about}"
    return wanted, f"which is enough, since three quarters of the objects span over {small:.0%} of their image's side"


def _upsample(dataset: Dataset, small: float, side: int) -> tuple[int, str]:
    crowded = lost_to_grid(dataset, min(side, 128)) / sum(len(sample.truth) for sample in dataset)
    if crowded > 0.02:
        return 2, f"four cells for each patch, because with one, {crowded:.0%} of the objects would share a cell"
    if side * small < PATCHES_ACROSS:
        return 2, "four cells for each patch, because the small objects span few patches"
    return 1, "a cell for each patch, because the objects are large and lie apart"


def _recipe(images: int, has_validation: bool, device: torch.device) -> Recipe:
    recipe = replace(RECIPES["anchor-free"], epochs=MIN_EPOCHS, holdout=0 if has_validation else 0.1)
    recipe = recipe.with_at_least(MIN_STEPS, images)
    if device.type != "cpu":  # there, steps cost little
        recipe = replace(recipe, epochs=2 * recipe.epochs)
    return replace(recipe, check_every=math.ceil(recipe.epochs / CHECKS))


def estimate_seconds(detector: Detector, recipe: Recipe, images: int, validation_images: int) -> float:
    """How long training on a frozen backbone will take here, from the time of one image and of one step."""
    network = detector.network
    pixels = torch.zeros(1, 3, *network.design.input_size[::-1], device=network.device)
    body = deepcopy(network.body).train()
    for _ in range(2):  # the first round sets things up
        start = time.perf_counter()
        with torch.no_grad():
            features = network.features(pixels).cpu()
        backbone_seconds = time.perf_counter() - start

        batch = features.to(network.device).repeat(recipe.batch_size, 1, 1, 1)
        start = time.perf_counter()
        body(batch.contiguous(memory_format=torch.channels_last)).sum().backward()
        next(body.parameters()).sum().item()  # which waits for a GPU
        step_seconds = STEP_OVERHEAD * (time.perf_counter() - start)

    passes = images + validation_images + min(images, flip.images_needed(features.shape[-1]))
    return passes * backbone_seconds + recipe.epochs * recipe.steps_per_epoch(images) * step_seconds

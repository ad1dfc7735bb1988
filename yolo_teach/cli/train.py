"""`train` and `pretrain`: a line for each epoch, and at the end which checkpoint to use."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from tqdm.auto import tqdm

from ..data.dataset import Dataset
from ..data.reading import choose_split, read_dataset, read_for_classifier
from ..errors import InputError
from ..inference.model import Model
from ..presets import RECIPES, is_architecture, recipe_for
from ..system.terminal import DESIGN, given
from ..training import train
from ..training.run import Row
from ..zoo import create, create_classifier, load_run, start_from, with_classes
from .models import load_trained


def run(options: Namespace) -> int:
    if options.model in ("yolov1", "fast-yolo") and options.batch_norm is None:
        options.batch_norm = options.recipe != "paper"
    recipe = RECIPES[options.recipe] if options.recipe else None
    if options.command == "pretrain":
        dataset = read_for_classifier(options.data, options.split)
        model = create_classifier(options.model, dataset.classes, **given(options, *DESIGN, "seed", "device"))
    else:
        splits = ["trainval", "train"] if options.recipe == "paper" else ["train", "trainval"]
        dataset = read_dataset(options.data, options.split or choose_split(options.data, splits))
        if not is_architecture(options.model) and Path(options.model).resolve() == Path(options.out).resolve():
            model, recipe = load_run(options.out, **given(options, "device", "backbone"))
        else:
            model = _detector(options, dataset)

    recipe = recipe or recipe_for(options.model, model.network.design)
    if options.holdout:
        recipe = replace(recipe, keep="best")
    changes = given(options, "epochs", "batch_size", "learning_rate", "holdout", "check_every", "patience", "seed")
    _say(f"{dataset}\n{model}")
    machine = given(options, "micro_batch", "precision")
    try:
        train(model, dataset, replace(recipe, **changes), options.out, on_epoch=_report, **machine)
    except KeyboardInterrupt:
        _say("The same command goes on from the last checkpoint.")
        raise
    _say(f"Done. The weights to use: {Path(options.out) / 'best.safetensors'}")
    return 0


def _detector(options: Namespace, dataset: Dataset) -> Model:
    if not dataset.classes:
        raise InputError(f"{options.data} has no labelled object to learn from")
    if is_architecture(options.model) and not options.cfg:
        settings = given(options, *DESIGN, "seed", "device", "backbone")
        detector = create(
            options.model, dataset.classes, anchors_from=None if options.published_anchors else dataset, **settings
        )
    else:
        detector = with_classes(load_trained(options), dataset.classes, **given(options, "seed", "backbone"))
    if options.start_from:
        _say(f"Took {start_from(detector, options.start_from)} layers from {options.start_from}.")
    return detector


def _report(history: list[Row]) -> None:
    row = history[-1]
    parts = [f"epoch {row['epoch']:3}", f"loss {row['loss']:.3f}"]
    for name, label in (("mAP", "mAP (11-point)"), ("accuracy", "accuracy")):
        if row.get(name) is not None:
            parts.append(f"held-out {label} {100 * row[name]:.1f}")
    parts.append(f"{row['seconds']:.0f} s")
    if row["dropped_boxes"]:
        parts.append(f"({row['dropped_boxes']} boxes lost their cell to a larger one)")
    _say("  ".join(parts))


def _say(text: str) -> None:
    if os.environ.get("RANK", "0") == "0":  # once, however many processes train
        tqdm.write(text)

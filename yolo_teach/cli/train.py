"""`train` and `pretrain`: a line for each epoch that is checked, and at the end what to do next."""

import os
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm.auto import tqdm

from ..data.check import untrained_classes
from ..data.dataset import Dataset
from ..data.reading import choose_split, read_dataset, read_for_classifier, read_for_student, splits_of
from ..errors import InputError
from ..inference.detector import Detector
from ..inference.model import Model
from ..presets import MIN_STEPS, default_recipe_name, is_architecture, recipe_named
from ..system.devices import choose_device
from ..system.terminal import DESIGN, TRAINED, command_line, given
from ..training import Recipe
from ..training.automatic import choose, estimate_seconds
from ..training.run import Row
from ..training.train import train
from ..zoo import BUILTIN, create, create_classifier, create_student, for_training, load_run, start_from

RECIPE = ("epochs", "batch_size", "learning_rate", "holdout", "check_every", "patience", "seed")
MAX_VALIDATION = 64  # images of the validation split that are scored along the way


def run(options: Namespace) -> int:
    dataset = _dataset(options)
    _say(str(dataset))
    for line in [] if _distils(options) else untrained_classes(dataset):
        _say(f"Warning: {line}.")
    model, recipe = _model_and_recipe(options, dataset) if options.model else _automatic(options, dataset)
    _say(str(model))
    validation = _validation(options, dataset, recipe)
    if not options.model and isinstance(model, Detector) and not Path(options.out, "last.safetensors").exists():
        minutes = estimate_seconds(model, recipe, len(dataset), len(validation or ())) / 60
        _say(f"This will take about {max(1, round(minutes))} min.")

    machine = given(options, "micro_batch", "precision", "backbone")
    try:
        train(model, dataset, recipe, options.out, validation=validation, on_epoch=partial(_report, recipe), **machine)
    except KeyboardInterrupt:
        _say("The same command goes on from the last checkpoint.")
        raise
    _say(f"Done. The weights to use: {Path(options.out) / 'best.safetensors'}")
    _say(f"Next: {_next_command(options)}")
    return 0


def _distils(options: Namespace) -> bool:
    return options.command == "pretrain" and options.distil


def _dataset(options: Namespace) -> Dataset:
    if _distils(options):
        return read_for_student(options.data, options.split, options.format)
    if options.command == "pretrain":
        return read_for_classifier(options.data, options.split, options.format)
    splits = ["trainval", "train"] if options.recipe == "paper" else ["train", "trainval"]
    split = options.split or choose_split(options.data, splits, options.format)
    return read_dataset(options.data, split, options.format)


def _automatic(options: Namespace, dataset: Dataset) -> tuple[Model, Recipe]:
    others = given(options, "recipe", "start_from", "cfg", "names", "width", "batch_norm", "frozen", "S", "B")
    if others:
        raise InputError(
            f"with no --model, {', '.join(others)} cannot be set; of the network's settings only --size can"
        )
    choice = choose(dataset, choose_device(options.device), _has_val(options, dataset), options.size)
    _say("With no --model, the settings are chosen from the data:")
    for reason in choice.reasons:
        _say(f"  {reason}")
    changes = given(options, *RECIPE)
    if changes:
        _say(f"  Your own settings replace those: {', '.join(f'{name} {value}' for name, value in changes.items())}.")
    machine = given(options, "seed", "device", "backbone")
    return create(choice.architecture, dataset.classes, **choice.settings, **machine), _changed(choice.recipe, options)


def _model_and_recipe(options: Namespace, dataset: Dataset) -> tuple[Model, Recipe]:
    is_own_folder = Path(options.model).expanduser().resolve() == Path(options.out).expanduser().resolve()
    if is_own_folder and not is_architecture(options.model):
        model, recipe = load_run(options.out, **given(options, "device", "backbone"))
        return model, _changed(recipe, options)
    if is_own_folder:  # a run in a folder of its architecture's name: both readings mean that run
        options.model = BUILTIN + options.model
    model = _new_model(options, dataset)

    name = options.recipe or default_recipe_name(model)
    recipe = _changed(recipe_named(name), options)
    if options.epochs is None:
        examples = dataset.one_object_each() if options.command == "pretrain" and not options.distil else dataset
        longer = recipe.with_at_least(MIN_STEPS, len(examples))
        if longer != recipe:
            _say(
                f"The recipe {name} gets {longer.epochs} epochs in place of {recipe.epochs}, to take {MIN_STEPS} steps."
            )
        recipe = _changed(longer, options)
    return model, recipe


def _new_model(options: Namespace, dataset: Dataset) -> Model:
    name = options.model.removeprefix(BUILTIN)
    if name in ("yolov1", "fast-yolo") and options.batch_norm is None:
        options.batch_norm = options.recipe != "paper"
    if options.command == "pretrain":
        make = create_student if options.distil else create_classifier
        return make(name, dataset.classes, **given(options, *DESIGN, "seed", "device"))
    settings = given(options, *DESIGN, *TRAINED, "seed")
    detector = for_training(options.model, dataset, not options.published_anchors, **settings)
    if options.start_from and detector.source_digest:
        raise InputError(f"{options.model} is trained already, so --start-from cannot be set")
    if options.start_from:
        _say(f"Took {start_from(detector, options.start_from)} layers from {options.start_from}.")
    return detector


def _changed(recipe: Recipe, options: Namespace) -> Recipe:
    if options.holdout:
        recipe = replace(recipe, keep="best")
    return replace(recipe, **given(options, *RECIPE))


def _validation(options: Namespace, dataset: Dataset, recipe: Recipe) -> Dataset | None:
    """The data set's own validation split, unless the recipe cuts one itself. Only with patience does it choose."""
    wants_one = recipe.holdout == 0 and (recipe.patience or not recipe.score_chooses)
    if not (wants_one and _has_val(options, dataset)):
        return None
    validation = read_dataset(options.data, "val", options.format)
    scored = validation if recipe.patience else validation.at_most(MAX_VALIDATION)
    _say(f"Validating on {len(scored)} of the {len(validation)} images of val.")
    return scored


def _has_val(options: Namespace, dataset: Dataset) -> bool:
    return dataset.split == "train" and "val" in splits_of(options.data, options.format)


def _report(recipe: Recipe, history: list[Row]) -> None:
    row = history[-1]
    is_checked = row["epoch"] % recipe.check_every == 0 or row["epoch"] == recipe.epochs
    is_quick = len(history) > 1 and row["seconds"] - history[-2]["seconds"] < 10
    if is_quick and not is_checked:
        return
    parts = [f"epoch {row['epoch']:3} of {recipe.epochs}", f"loss {row['loss']:.3f}"]
    for name, label in (("mAP", "mAP (11-point)"), ("accuracy", "accuracy"), ("similarity", "similarity")):
        if row.get(name) is not None:
            parts.append(f"validation {label} {100 * row[name]:.1f}")
    parts.append(f"{row['seconds']:.0f} s")
    if row["dropped_boxes"]:
        parts.append(f"({row['dropped_boxes']} boxes lost their cell to a larger one)")
    _say("  ".join(parts))


def _next_command(options: Namespace) -> str:
    data = ["--data", options.data, *(["--format", options.format] if options.format else [])]
    run = os.path.join(".", options.out) if is_architecture(options.out) else options.out  # noqa: PTH118
    if options.command == "pretrain":
        name = options.model if is_architecture(options.model) else "NAME"
        return command_line("train", "--data", "DATA", "--model", name, "--start-from", run, "--out", "NEW_RUN")
    others = [split for split in ("val", "test") if split != options.split]
    split = next((each for each in others if each in splits_of(options.data, options.format)), None)
    if split is None:
        return command_line("detect", "NEW_IMAGES", "--model", run, "--out", "boxed")
    return command_line("eval", *data, "--split", split, "--model", run, "--report", str(Path(run, "report.html")))


def _say(text: str) -> None:
    if os.environ.get("RANK", "0") == "0":  # once, however many processes train
        tqdm.write(text)

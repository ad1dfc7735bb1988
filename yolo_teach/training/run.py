"""A run's folder: last.safetensors to resume from, best.safetensors to use, log.csv and curves.png to study."""

import csv
import hashlib
import json
import logging
import time
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..data.dataset import Dataset
from ..data.images import write_image
from ..errors import InputError
from ..inference.model import Model
from ..models.checkpoint import Checkpoint
from ..system.files import atomically, is_on_colabs_drive
from . import stored
from .recipe import Recipe

log = logging.getLogger(__name__)
DRIVE_BYTES = 2 * 10**9  # what a run may write to Google Drive in all, unless two saves take more
DRIVE_SECONDS = 300  # between two saves there
CURVES_SECONDS = 30
Row = dict[str, Any]  # one epoch: its number, loss terms, score and time


class Run:
    """Opens a folder for a new run, or finds in it this very run to go on with. Any other run is refused."""

    def __init__(
        self,
        folder: Path,
        model: Model,
        dataset: Dataset,
        validation: Dataset | None,
        recipe: Recipe,
        score_name: str,
        behaviour: list[float] | None = None,
    ) -> None:
        self.model = model
        self.recipe = recipe
        self.score_name = score_name
        self.last = folder / "last.safetensors"
        self.best = folder / "best.safetensors"
        self.log = folder / "log.csv"
        self.curves = folder / "curves.png"
        chosen_on = validation if recipe.score_chooses else None
        self.settings = _as_stored(
            {
                "model": model.origin,
                "starting weights": model.source_digest,
                **asdict(model.network.design),
                **asdict(model.network.grid),
                "data": _digest(dataset),
                "validation set": _digest(chosen_on) if chosen_on else None,
                **asdict(recipe),
                "encoder or loss": behaviour,  # None if they act as the library's
            }
        )
        before = self._stored_run(folder)
        self.history: list[Row] = before.get("history", [])

        self.held_back: list[str] = []  # the fingerprints of the validation set, if it is cut from the data
        if validation is None and recipe.holdout:
            self.held_back = self._choose_validation(dataset, before)
        self.training, self.validation = self._split(dataset, validation)
        model.trained_on |= {sample.fingerprint for sample in (*dataset, *(chosen_on or ()))}

        self._saved_epoch = len(self.history)
        self._saved_time = time.monotonic()
        self._drawn_time = time.monotonic()
        self._unsaved_best: Checkpoint | None = None
        self._log_was_locked = False

    def _stored_run(self, folder: Path) -> dict[str, Any]:
        """What the folder holds of this run, if anything."""
        if not self.last.exists():
            if self.best.exists() or self.log.exists() or self.curves.exists():
                raise InputError(f"{folder} holds files of another run; name a new folder")
            return {}
        checkpoint = Checkpoint.read(self.last)
        before = checkpoint.run.get("settings", {})
        if before:  # an older release stored fewer, and the rest have their defaults
            before |= _as_stored(asdict(checkpoint.design) | asdict(Recipe.from_settings(before)))
            before.setdefault("starting weights", self.model.source_digest)
        changed = [name for name, value in self.settings.items() if before.get(name) != value]
        if changed:
            raise InputError(
                f"{folder} holds another run (not the same {', '.join(changed)}); name a new folder. "
                "To finish that run with its own settings, give its folder as both --model and --out."
            )
        return checkpoint.run

    def _choose_validation(self, dataset: Dataset, before: dict[str, Any]) -> list[str]:
        if "validation" in before:
            return before["validation"]
        if before:
            return stored.validation_fingerprints(dataset, self.recipe)
        _, validation = dataset.hold_out(self.recipe.holdout, self.recipe.seed)
        return sorted({sample.fingerprint for sample in validation})

    def _split(self, dataset: Dataset, validation: Dataset | None) -> tuple[Dataset, Dataset | None]:
        """The images to train on, and those to validate on if they have anything to score."""
        training = dataset
        if validation is None:
            held_back = set(self.held_back)
            training = dataset.where(lambda sample: sample.fingerprint not in held_back)
            validation = dataset.where(lambda sample: sample.fingerprint in held_back)
        if training.samples and any((~sample.truth.difficult).any() for sample in validation):
            return training, validation
        if self.recipe.holdout:
            log.warning("Too few images to validate on: nothing is scored, and the last checkpoint counts as best.")
        return dataset, None

    @property
    def best_row(self) -> Row:
        """The epoch with the best validation score; the later one among equals, and the last if none is scored."""
        if not self.recipe.score_chooses:
            return self.history[-1]
        scored = [row for row in self.history if row[self.score_name] is not None]
        return max(reversed(scored), key=lambda row: row[self.score_name], default=self.history[-1])

    @property
    def finished(self) -> bool:
        if not self.history:
            return False
        epoch = self.history[-1]["epoch"]
        if epoch >= self.recipe.epochs:
            return True
        best = self.best_row[self.score_name]
        if self.recipe.patience is None or best is None:
            return False
        first_reached = next(row["epoch"] for row in self.history if row[self.score_name] == best)
        return epoch - first_reached >= self.recipe.patience

    def save(self, optimizer: torch.optim.Optimizer, scaler: torch.GradScaler | None) -> None:
        is_best = self.best_row is self.history[-1]
        if not self._save_is_due():
            if is_best:
                self._unsaved_best = deepcopy(self._checkpoint())
            return
        self._saved_epoch = len(self.history)
        self._saved_time = time.monotonic()

        checkpoint = self._checkpoint()
        run = {**checkpoint.run, "scaler": scaler.state_dict() if scaler else {}}
        replace(checkpoint, run=run, optimizer={} if self.finished else _state_of(optimizer)).write(self.last)
        if self._unsaved_best and not is_best:
            self._unsaved_best.write(self.best)
        self._unsaved_best = None
        self.publish()

    def publish(self) -> None:
        """Bring the other files up to date with `last`. Resuming repeats this, in case it was cut short."""
        if self.best_row is self.history[-1]:
            self._checkpoint().write(self.best)
        try:
            with atomically(self.log) as partial, partial.open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(self.history[0]))
                writer.writeheader()
                writer.writerows(self.history)
        except PermissionError:  # on Windows, Excel locks a file that it shows. `last` has the same rows.
            if self.finished:
                log.warning("%s is open in another program. Close it, and the same command completes it.", self.log)
            elif not self._log_was_locked:
                log.warning("%s is open in another program. It will catch up once that is closed.", self.log)
            self._log_was_locked = True
        self._draw_curves()

    def _save_is_due(self) -> bool:
        """Always, except on Google Drive, whose trash would fill up with replaced checkpoints."""
        if self.finished or not is_on_colabs_drive(self.last):
            return True
        weights = sum(tensor.nbytes for tensor in self.model.checkpoint().weights.values())
        saves = max(2, DRIVE_BYTES // (4 * weights))  # they are in `best`, and in `last` with Adam's two moments
        enough_epochs = len(self.history) - self._saved_epoch >= self.recipe.epochs / saves
        return enough_epochs and time.monotonic() - self._saved_time >= DRIVE_SECONDS

    def restore(self, optimizer: torch.optim.Optimizer, scaler: torch.GradScaler | None) -> None:
        checkpoint = Checkpoint.read(self.last, with_optimizer=True)
        self.model.network.body.load_state_dict(checkpoint.weights)
        states: dict[int, dict[str, Any]] = {}
        for key, value in checkpoint.optimizer.items():
            index, name = key.split("/")
            states.setdefault(int(index), {})[name] = bool(value) if value.dtype == torch.bool else value
        state = {index: stored.optimizer_state(each) for index, each in states.items()}
        optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
        if scaler and checkpoint.run["scaler"]:
            scaler.load_state_dict(checkpoint.run["scaler"])

    def _checkpoint(self) -> Checkpoint:
        run = {"settings": self.settings, "history": self.history, "validation": self.held_back}
        return replace(self.model.checkpoint(), run=run)

    def _draw_curves(self) -> None:
        """Drawing takes longer than an epoch may, so it is done now and then, and at the end."""
        if self.finished or time.monotonic() - self._drawn_time >= CURVES_SECONDS:
            from ..plots.curves import draw_curves  # Matplotlib is slow to import

            with suppress(PermissionError), atomically(self.curves) as partial:  # a viewer may lock it, on Windows
                write_image(partial, draw_curves(self.history))
            self._drawn_time = time.monotonic()


def _state_of(optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    states = optimizer.state_dict()["state"].items()
    return {f"{index}/{name}": torch.as_tensor(value) for index, each in states for name, value in each.items()}


def _as_stored(settings: dict[str, Any]) -> dict[str, Any]:
    """As they read back from JSON, with lists for tuples."""
    return json.loads(json.dumps(settings))


def _digest(dataset: Dataset) -> str:
    """Changes with the images or their labels, but not with where they lie."""
    digest = hashlib.sha256(repr(dataset.classes).encode())
    for sample in dataset.samples:
        truth = sample.truth
        digest.update(
            repr([sample.fingerprint, truth.boxes.tolist(), truth.labels.tolist(), truth.difficult.tolist()]).encode()
        )
    return digest.hexdigest()[:16]

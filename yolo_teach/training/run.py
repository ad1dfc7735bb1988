"""A run's folder: last.safetensors to resume from, best.safetensors to use, and log.csv to plot."""

import csv
import hashlib
import json
import logging
import time
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..data.dataset import Dataset
from ..errors import InputError
from ..inference.model import Model
from ..models.checkpoint import Checkpoint
from ..system.files import atomically, is_on_colabs_drive
from .recipe import Recipe

log = logging.getLogger(__name__)
DRIVE_BYTES = 2 * 10**9  # what a run may write to Google Drive in all, unless two saves take more
DRIVE_SECONDS = 300  # between two saves there
Row = dict[str, Any]  # one epoch: its number, loss terms, score and time


class Run:
    """Opens a folder for a new run, or finds in it this very run to go on with. Any other run is refused."""

    def __init__(
        self,
        folder: Path,
        model: Model,
        dataset: Dataset,
        recipe: Recipe,
        score_name: str,
        own: list[float] | None = None,
    ) -> None:
        self.model, self.recipe, self.score_name = model, recipe, score_name
        self.last, self.best, self.log = folder / "last.safetensors", folder / "best.safetensors", folder / "log.csv"
        settings = {
            "model": model.origin,
            **asdict(model.network.design),
            **asdict(model.network.grid),
            "data": _digest(dataset),
            **asdict(recipe),
            "encoder or loss": own,  # None if they act as the library's
        }
        self.settings = json.loads(json.dumps(settings))  # as they will read back
        self.history: list[Row] = []

        if self.last.exists():
            checkpoint = Checkpoint.read(self.last)
            stored, before = checkpoint.run, checkpoint.run.get("settings", {})
            if before:  # an older release stored fewer, and the rest have their defaults
                before |= json.loads(json.dumps(asdict(checkpoint.design) | asdict(Recipe.from_settings(before))))
            if changed := [name for name, value in self.settings.items() if before.get(name) != value]:
                raise InputError(
                    f"{folder} holds another run (not the same {', '.join(changed)}); name a new folder. "
                    "To finish that run with its own settings, give its folder as both --model and --out."
                )
            self.history = stored["history"]
        elif self.best.exists() or self.log.exists():
            raise InputError(f"{folder} holds files of another run; name a new folder")
        self._saved_epoch = len(self.history)
        self._saved_time = time.monotonic()
        self._unsaved_best: Checkpoint | None = None
        self._log_was_locked = False

    @property
    def best_row(self) -> Row:
        """The epoch with the best held-out score; the later one among equals, and the last if none is scored."""
        if self.recipe.keep == "last" and self.recipe.patience is None:
            return self.history[-1]
        scored = [row for row in self.history if row[self.score_name] is not None]
        return max(reversed(scored), key=lambda row: row[self.score_name], default=self.history[-1])

    @property
    def finished(self) -> bool:
        if not self.history:
            return False
        epoch, patience, best = self.history[-1]["epoch"], self.recipe.patience, self.best_row[self.score_name]
        if patience is None or best is None or epoch >= self.recipe.epochs:
            return epoch >= self.recipe.epochs
        return epoch - next(row["epoch"] for row in self.history if row[self.score_name] == best) >= patience

    def save(self, optimizer: torch.optim.Optimizer, scaler: torch.GradScaler) -> None:
        is_best = self.best_row is self.history[-1]
        if not self._save_is_due():
            if is_best:
                self._unsaved_best = deepcopy(self._checkpoint())
            return
        self._saved_epoch = len(self.history)
        self._saved_time = time.monotonic()

        state = {} if self.finished else optimizer.state_dict()["state"]
        tensors = {f"{index}/{name}": value for index, each in state.items() for name, value in each.items()}
        checkpoint = self._checkpoint()
        replace(checkpoint, run={**checkpoint.run, "scaler": scaler.state_dict()}, optimizer=tensors).write(self.last)
        if self._unsaved_best and not is_best:
            self._unsaved_best.write(self.best)
        self._unsaved_best = None
        self.publish()

    def publish(self) -> None:
        """Bring the other two files up to date with `last`. Resuming repeats this, in case it was cut short."""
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

    def _save_is_due(self) -> bool:
        """Always, except on Google Drive, whose trash would fill up with replaced checkpoints."""
        if self.finished or not is_on_colabs_drive(self.last):
            return True
        weights = sum(tensor.nbytes for tensor in self.model.checkpoint().weights.values())
        saves = max(2, DRIVE_BYTES // (4 * weights))  # they are in `best`, and in `last` with Adam's two moments
        enough_epochs = len(self.history) - self._saved_epoch >= self.recipe.epochs / saves
        return enough_epochs and time.monotonic() - self._saved_time >= DRIVE_SECONDS

    def restore(self, optimizer: torch.optim.Optimizer, scaler: torch.GradScaler) -> None:
        checkpoint = Checkpoint.read(self.last, with_optimizer=True)
        self.model.network.body.load_state_dict(checkpoint.weights)
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in checkpoint.optimizer.items():
            index, name = key.split("/")
            state.setdefault(int(index), {})[name] = value
        optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
        if checkpoint.run["scaler"]:
            scaler.load_state_dict(checkpoint.run["scaler"])

    def _checkpoint(self) -> Checkpoint:
        return replace(self.model.checkpoint(), run={"settings": self.settings, "history": self.history})


def _digest(dataset: Dataset) -> str:
    """Changes with the images or their labels, but not with where they lie."""
    digest = hashlib.sha256(repr(dataset.classes).encode())
    for sample in dataset.samples:
        truth = sample.truth
        digest.update(
            repr([sample.fingerprint, truth.boxes.tolist(), truth.labels.tolist(), truth.difficult.tolist()]).encode()
        )
    return digest.hexdigest()[:16]

"""How a network is trained."""

import math
import numbers
from collections import defaultdict
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import torch
from torch import nn

from ..data.augment import Augmentation
from ..errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """All the settings of a training run. Change some with `dataclasses.replace`."""

    epochs: int = 40
    batch_size: int = 32  # images for each update, over all processes
    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    learning_rate: float = 3e-3  # the peak
    # Adam moves every weight by about the same step, so a unit with 50,000 inputs would leap. Units with more
    # inputs than this learn more slowly, in proportion.
    wide: int | None = None
    schedule: Literal["linear", "steps"] = "linear"  # down to 0, or the paper's two drops to a tenth
    warm_up: float = 0.08  # the fraction of the run in which the rate climbs to its peak
    weight_decay: float = 0.1
    max_gradient_norm: float | None = 5.0
    augmentation: Augmentation = field(default_factory=Augmentation)
    lambda_coord: float = 5.0  # the two weights in YOLOv1's loss
    lambda_noobj: float = 0.5
    holdout: float = 0.1  # the fraction of the images that becomes the validation set, unless one is given
    # Which checkpoint counts as best. A small validation set chooses by luck, and a rate that falls to 0 makes the
    # last a safe choice. With `patience`, the score always chooses.
    keep: Literal["best", "last"] = "best"
    check_every: int = 1  # epochs from one score and checkpoint to the next
    patience: int | None = None  # stop after this many epochs without a better score
    seed: int = 0

    def __post_init__(self) -> None:
        rules = {
            "epochs": (_is_count(self.epochs), "a whole number, at least 1"),
            "batch_size": (_is_count(self.batch_size), "a whole number, at least 1"),
            "optimizer": (self.optimizer in ("adamw", "muon", "sgd"), "adamw, muon or sgd"),
            "learning_rate": (0 < self.learning_rate < math.inf, "above 0"),
            "wide": (self.wide is None or self.wide >= 1, "None, or at least 1"),
            "schedule": (self.schedule in ("linear", "steps"), "linear or steps"),
            "warm_up": (0 <= self.warm_up < 1, "from 0 to below 1"),
            "weight_decay": (0 <= self.weight_decay < math.inf, "at least 0"),
            "max_gradient_norm": (self.max_gradient_norm is None or self.max_gradient_norm >= 0, "None, or at least 0"),
            "augmentation": (isinstance(self.augmentation, Augmentation), "an Augmentation"),
            "lambda_coord": (0 <= self.lambda_coord < math.inf, "at least 0"),
            "lambda_noobj": (0 <= self.lambda_noobj < math.inf, "at least 0"),
            "holdout": (0 <= self.holdout < 1, "from 0 to below 1"),
            "keep": (self.keep in ("best", "last"), "best or last"),
            "check_every": (_is_count(self.check_every), "a whole number, at least 1"),
            "patience": (self.patience is None or _is_count(self.patience), "None, or a whole number from 1"),
            "seed": (0 <= self.seed < 2**31, "from 0 to 2³¹ − 1"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise InputError(f"{name} must be {rule}, not {getattr(self, name)!r}")

    @property
    def score_chooses(self) -> bool:
        """Whether the validation score decides which checkpoint is best."""
        return self.keep == "best" or self.patience is not None

    def steps_per_epoch(self, images: int) -> int:
        """The few images that are left over differ from epoch to epoch."""
        return max(1, images // self.batch_size)

    def with_at_least(self, steps: int, images: int) -> "Recipe":
        """With more epochs, if on so few images it would take fewer steps. It is then checked no more often."""
        training_images = images - round(self.holdout * images)
        epochs = math.ceil(steps / self.steps_per_epoch(training_images))
        if epochs <= self.epochs:
            return self
        return replace(self, epochs=epochs, check_every=math.ceil(epochs / self.epochs))

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> "Recipe":
        """The recipe among a run's stored settings. What an older release did not store has its default."""
        own = {each.name: settings[each.name] for each in fields(cls) if each.name in settings}
        return cls(**{**own, "augmentation": Augmentation(**own["augmentation"])})

    def rate(self, progress: float) -> float:
        """The learning rate when this fraction of the run is done."""
        if progress < self.warm_up:  # from a tenth of the peak, as in the paper
            return self.learning_rate * (0.1 + 0.9 * progress / self.warm_up)
        if self.schedule == "linear":
            return self.learning_rate * (1 - progress) / (1 - self.warm_up)
        return self.learning_rate * (1 if progress < 75 / 135 else 0.1 if progress < 105 / 135 else 0.01)

    def make_optimizer(self, body: nn.Module) -> torch.optim.Optimizer:
        """Each group of parameters has a `pace`: its fraction of the learning rate."""
        groups = defaultdict(list)
        for part in (*body.children(), body):
            for parameter in part.parameters(recurse=part is not body):
                pace = getattr(part, "pace", 1.0)
                if self.wide:
                    pace *= min(1.0, self.wide / parameter[0].numel())
                decay = self.weight_decay if parameter.ndim > 1 else 0.0  # not for biases or norms
                groups[pace, decay].append(parameter)
        settings = [{"params": each, "pace": pace, "weight_decay": decay} for (pace, decay), each in groups.items()]
        if self.optimizer == "sgd":
            return torch.optim.SGD(settings, self.learning_rate, momentum=0.9)
        if self.optimizer == "muon":
            from .muon import Muon  # timm is slow to import

            return Muon(settings, self.learning_rate)
        return torch.optim.AdamW(settings, self.learning_rate, betas=(0.9, 0.99), fused=True)


def _is_count(value: object) -> bool:
    return isinstance(value, numbers.Integral) and int(value) >= 1

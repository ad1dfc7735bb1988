"""How a network is trained."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import torch
from torch import nn

from ..data.augment import Augmentation
from ..errors import InputError
from .muon import Muon


@dataclass(frozen=True, kw_only=True)
class Recipe:
    epochs: int = 40
    batch_size: int = 32  # images for each update, over all processes
    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    learning_rate: float = 3e-3  # the peak
    # Adam moves every weight by about the same step, so a unit with 50,000 inputs would leap. Units with more
    # inputs than this learn more slowly, in proportion.
    wide: int | None = None
    schedule: Literal["linear", "steps"] = "linear"
    warm_up: float = 0.08  # the share of the run in which the rate climbs to its peak
    weight_decay: float = 0.1
    max_gradient_norm: float | None = 5.0
    augmentation: Augmentation = field(default_factory=Augmentation)
    lambda_coord: float = 5.0
    lambda_noobj: float = 0.5
    holdout: float = 0.1  # the share of the images that is not trained on, but scored
    # Which checkpoint counts as best. A small held-out part chooses by luck, and a rate that falls to 0 makes the last
    # a safe choice. With `patience`, the score always chooses.
    keep: Literal["best", "last"] = "best"
    check_every: int = 1  # epochs from one score and checkpoint to the next
    patience: int | None = None  # stop after this many epochs without a better score
    seed: int = 0

    def __post_init__(self) -> None:
        rules = {
            "epochs": (self.epochs >= 1, "at least 1"),
            "batch_size": (self.batch_size >= 1, "at least 1"),
            "optimizer": (self.optimizer in ("adamw", "muon", "sgd"), "adamw, muon or sgd"),
            "learning_rate": (0 < self.learning_rate < math.inf, "above 0"),
            "schedule": (self.schedule in ("linear", "steps"), "linear or steps"),
            "warm_up": (0 <= self.warm_up < 1, "from 0 to below 1"),
            "holdout": (0 <= self.holdout < 1, "from 0 to below 1"),
            "keep": (self.keep in ("best", "last"), "best or last"),
            "check_every": (self.check_every >= 1, "at least 1"),
            "patience": (
                self.patience is None or (self.patience >= 1 and self.holdout > 0),
                "at least 1, with a holdout",
            ),
            "seed": (0 <= self.seed < 2**31, "from 0 to 2³¹ − 1"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise InputError(f"{name} must be {rule}, not {getattr(self, name)!r}")

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> "Recipe":
        """The recipe among a run's stored settings. What an older release did not store has its default."""
        own = {each.name: settings[each.name] for each in fields(cls) if each.name in settings}
        return cls(**{**own, "augmentation": Augmentation(**own["augmentation"])})

    def rate(self, progress: float) -> float:
        """The learning rate when this share of the run is done."""
        if progress < self.warm_up:  # from a tenth of the peak, as in the paper
            return self.learning_rate * (0.1 + 0.9 * progress / self.warm_up)
        if self.schedule == "linear":
            return self.learning_rate * (1 - progress) / (1 - self.warm_up)
        return self.learning_rate * (1 if progress < 75 / 135 else 0.1 if progress < 105 / 135 else 0.01)

    def make_optimizer(self, body: nn.Module) -> torch.optim.Optimizer:
        """Each group of parameters has a `pace`: its share of the learning rate."""
        groups = defaultdict(list)
        for part in (*body.children(), body):
            for parameter in part.parameters(recurse=part is not body):
                pace = getattr(part, "pace", 1.0)
                if self.wide:
                    pace *= min(1.0, self.wide / parameter[0].numel())
                groups[pace, self.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)  # not biases or norms
        settings = [{"params": each, "pace": pace, "weight_decay": decay} for (pace, decay), each in groups.items()]
        if self.optimizer == "sgd":
            return torch.optim.SGD(settings, self.learning_rate, momentum=0.9)
        if self.optimizer == "muon":
            return Muon(settings, self.learning_rate)
        return torch.optim.AdamW(settings, self.learning_rate, betas=(0.9, 0.99), fused=True)

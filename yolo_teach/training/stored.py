"""This exists only so that runs which were begun up to version 0.4 can be finished."""

import torch
from torch import Tensor

from ..data.dataset import Dataset
from .recipe import Recipe


def validation_fingerprints(dataset: Dataset, recipe: Recipe) -> list[str]:
    """Such a run does not list its validation images. It drew them like this."""
    fingerprints = sorted({sample.fingerprint for sample in dataset})
    order = torch.randperm(len(fingerprints), generator=torch.Generator().manual_seed(recipe.seed))
    return [fingerprints[k] for k in order[: int(recipe.holdout * len(fingerprints))].tolist()]


def optimizer_state(state: dict[str, Tensor]) -> dict[str, Tensor | bool]:
    """One parameter's state, with Muon's under timm's names."""
    if "square" in state:
        return {"use_muon": False, "step": state["step"], "exp_avg": state["mean"], "exp_avg_sq": state["square"]}
    if "mean" in state:
        return {"use_muon": True, "momentum_buffer": state["mean"]}
    return dict(state)

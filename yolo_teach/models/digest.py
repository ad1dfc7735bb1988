"""Tell one set of weights from another."""

import hashlib
from collections.abc import Mapping

import torch
from torch import Tensor


def weights_digest(weights: Mapping[str, Tensor], *about: object) -> str:
    """A short hash of the weights, and of whatever else is given. Checkpoints store it, so it must never change."""
    digest = hashlib.sha256(repr(about).encode() if about else b"")
    for name in sorted(weights):
        digest.update(weights[name].detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()[:16]

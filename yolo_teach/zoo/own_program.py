"""Open a checkpoint that a learner's own yolov1.py wrote. Their layers have names of their choosing."""

import torch

from ..errors import InputError
from ..models.checkpoint import Checkpoint
from ..models.network import Network

CHANGED = "this is not the head of lesson 05, so only the program that trained it can run it"


@torch.no_grad()
def load_in_order(network: Network, checkpoint: Checkpoint) -> None:
    """Its weights are numbered. It also holds its output for a ramp of pixels, which our copy must repeat."""
    assert checkpoint.example is not None
    theirs = [checkpoint.weights[number] for number in sorted(checkpoint.weights, key=int)]
    ours = network.body.state_dict()
    if [each.shape for each in theirs] != [each.shape for each in ours.values()]:
        raise InputError(f"its layers have other shapes: {CHANGED}")
    network.body.load_state_dict(dict(zip(ours, theirs, strict=True)))

    size = network.design.size
    ramp = torch.linspace(0, 1, 3 * size * size).view(1, 3, size, size)
    if not torch.allclose(network.eval()(ramp), checkpoint.example, atol=0.01):
        raise InputError(f"its layers compute something else: {CHANGED}")

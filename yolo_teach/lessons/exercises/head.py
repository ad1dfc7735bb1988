"""The exercises that end lesson 05: the network of the learner's own detector."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Generator, Tensor, nn

from ...grid import Grid
from ...models import head
from ..exercise import Cases, Function, exercise
from .inputs import pick
from .networks import describe_layers


def _blocks(generator: Generator) -> Cases:
    yield from ((3, 8, 3, 1), (8, 4, 1, 1), (4, 6, 2, 2), (4, 6, 3, 3), (2, 2, 5, 1))
    yield pick(generator, 1, 99), pick(generator, 1, 99), 3, 1


def _block(conv: Callable[..., nn.Module] | None = None, order: tuple[int, ...] = (0, 1, 2)) -> Function:
    """The right block, but with another convolution, or its layers in another order."""

    def build(*case: int) -> nn.Module:
        layers = list(head.conv_block(*case).children())
        layers[0] = conv(*case) if conv else layers[0]
        return nn.Sequential(*(layers[k] for k in order))

    return build


@exercise(
    _blocks,
    {
        "the convolution has a bias. Batch norm would subtract it again: pass bias=False.": _block(
            lambda i, o, k, s: nn.Conv2d(i, o, k, s, k // 2 * (s == 1))
        ),
        "there is no padding. With a stride of 1, pad by kernel // 2.": _block(
            lambda i, o, k, s: nn.Conv2d(i, o, k, s, bias=False)
        ),
        "you pad whatever the stride. With a larger stride than 1, do not pad.": _block(
            lambda i, o, k, s: nn.Conv2d(i, o, k, s, k // 2, bias=False)
        ),
        "batch norm comes after the activation. It goes before.": _block(order=(0, 2, 1)),
        "batch norm is missing.": _block(order=(0, 2)),
    },
    observe=describe_layers,
)
def conv_block(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    return head.conv_block(inputs, outputs, kernel, stride)


def _heads(generator: Generator) -> Cases:
    yield 4, 2, 2, 3
    yield 6, 3, 1, 2
    yield pick(generator, 2, 9), 2, pick(generator, 1, 3), pick(generator, 1, 20)


@torch.no_grad()
def _behaviour(make: Function, channels: int, stride: int, B: int, C: int) -> dict[str, Any]:
    """What it computes, once it has weights that we chose. They go in by their order, as in a checkpoint."""
    network = make(channels, stride, B, C)
    generator = torch.Generator().manual_seed(0)
    features = torch.randn(2, channels, 3 * stride, 3 * stride, generator=generator)
    weights = [each for each in network.state_dict().values() if each.is_floating_point()]
    for each in weights:
        noise = torch.randn(each.shape, generator=generator)
        each.copy_(noise / each[0].numel() ** 0.5 if each.ndim > 1 else 0.6 + 0.1 * noise)
    filters = [f"{list(each.shape)}" for each in weights if each.ndim > 1]
    dropouts = [repr(each) for each in network.modules() if "Dropout" in type(each).__name__]
    return {
        "filters, in the order in which they are defined": ", ".join(filters),
        "dropout": ", ".join(each.replace(", inplace=False", "") for each in dropouts) or "none",
        "output": network.eval()(features),
    }


def _head(change: Callable[[Any], Any]) -> Function:
    """The right head, once `change` has been at it."""

    def make(*case: int) -> nn.Module:
        network = Head(*case)
        change(network)
        return network

    return make


def _then(last_step: Callable[[Tensor], Tensor]) -> Function:
    return _head(lambda network: network.register_forward_hook(lambda _, __, output: last_step(output)))


@exercise(
    _heads,
    {
        "the channels still come first. End with .permute(0, 2, 3, 1).": _then(lambda y: y.permute(0, 3, 1, 2)),
        "you reshaped, which deals the same numbers into other cells. Use .permute(0, 2, 3, 1).": _then(
            lambda y: y.permute(0, 3, 1, 2).reshape(y.shape)
        ),
        "rows and columns are swapped. The order is (0, 2, 3, 1).": _then(lambda y: y.transpose(1, 2)),
        "the last layer has an activation. It must be a plain nn.Conv2d.": _then(
            lambda y: nn.functional.leaky_relu(y, 0.1)
        ),
        "the dropout is missing.": _head(lambda network: network.__setitem__(0, nn.Identity())),
        "you used nn.Dropout, which silences single numbers. nn.Dropout2d silences whole channels.": _head(
            lambda network: network.__setitem__(0, nn.Dropout(0.1))
        ),
    },
    observe=_behaviour,
)
class Head(head.Head):
    def __init__(self, channels: int, stride: int, B: int, C: int) -> None:
        super().__init__(channels, stride, Grid(1, B, C))

"""The exercises of lesson 05."""

import math
from collections.abc import Callable
from typing import Any

from torch import Generator, nn

from ...models.layers import Layer
from ...models.summary import receptive_fields
from ..exercise import Cases, Function, exercise
from .inputs import pick

Table = list[Any]  # each row is (kernel, filters, stride) or "pool"


def _windows(generator: Generator) -> Cases:
    yield from ((448, 7, 2, 3), (14, 3, 1, 1), (7, 3, 2, 1), (7, 2, 2, 0))
    for _ in range(5):
        yield pick(generator, 20, 500), pick(generator, 1, 7), pick(generator, 1, 4), pick(generator, 0, 3)


@exercise(
    _windows,
    {
        "the padding is counted once. It goes on both sides.": (lambda n, k, s, p: (n + p - k) // s + 1),
        "the + 1 is missing. You counted the steps; the window also has its first place.": (
            lambda *case: output_side(*case) - 1
        ),
        "you divided with /. A window that does not fit is not computed: round down with //.": (
            lambda n, k, s, p: (n + 2 * p - k) / s + 1
        ),
        "you took side // stride. That holds only for some kernels and paddings.": (lambda n, k, s, p: n // s),
    },
)
def output_side(side: int, kernel: int, stride: int, padding: int) -> int:
    return Layer("conv", kernel, 1, stride, padded=False).output_shape((1, side + 2 * padding))[1]


def _convolutions(generator: Generator) -> Cases:
    yield 3, 16, 3, 10
    for _ in range(3):
        yield pick(generator, 3, 64), pick(generator, 8, 99), 2 * pick(generator, 0, 3) + 1, pick(generator, 7, 56)


@exercise(
    _convolutions,
    {
        "the biases are missing from the parameters: one for each filter.": (
            lambda c, f, k, n: (c * f * k * k, conv_cost(c, f, k, n)[1])
        ),
        "you gave each filter kernel × kernel weights. It has that many for each input channel.": (
            lambda c, f, k, n: conv_cost(1, f, k, n)
        ),
        "you counted a multiplication and its addition as one. Here they are two FLOPs.": (
            lambda c, f, k, n: (conv_cost(c, f, k, n)[0], c * f * k * k * n * n)
        ),
        "the biases are in the FLOPs. By convention only the weights count.": (
            lambda c, f, k, n: (conv_cost(c, f, k, n)[0], 2 * conv_cost(c, f, k, n)[0] * n * n)
        ),
    },
)
def conv_cost(channels: int, filters: int, kernel: int, side: int) -> tuple[int, int]:
    weights = channels * filters * kernel**2
    return weights + filters, 2 * weights * side**2


def describe_layers(build: Function, *case: Any) -> Any:
    """A line for each layer of the network that the function builds."""
    network = build(*case)
    if not isinstance(network, nn.Module):
        return network
    return "\n".join(_describe(each) for each in network.modules() if not list(each.children()))


def _describe(layer: Any) -> str:
    def one(value: Any) -> Any:
        return value[0] if isinstance(value, tuple) else value

    match layer:
        case nn.Conv2d():
            padding = layer.kernel_size[0] // 2 if layer.padding == "same" else one(layer.padding)
            window = f"kernel {layer.kernel_size[0]}, stride {layer.stride[0]}, padding {padding}"
            return f"Conv2d {layer.in_channels} to {layer.out_channels}, {window}{', no bias' * (layer.bias is None)}"
        case nn.MaxPool2d():
            return (
                f"MaxPool2d kernel {one(layer.kernel_size)}, stride {one(layer.stride)}, padding {one(layer.padding)}"
            )
        case nn.LeakyReLU():
            return f"LeakyReLU slope {layer.negative_slope}"
        case nn.BatchNorm2d():
            return f"BatchNorm2d {layer.num_features}"
        case nn.Dropout():
            return f"Dropout {layer.p}"
        case nn.Unflatten():
            return f"Unflatten to {tuple(layer.unflattened_size)}"
    return repr(layer)


def _swap(build: Function, kind: type, change: Callable[[Any], list[nn.Module]]) -> Function:
    """`build`, with each layer of that kind changed into others."""
    return lambda *case: nn.Sequential(
        *(new for old in build(*case) for new in (change(old) if isinstance(old, kind) else [old]))
    )


def _tables(generator: Generator) -> Cases:
    yield ([(3, 16, 1), "pool"],)
    yield ([(7, 8, 2), "pool", (1, 4, 1), (3, 8, 1)],)
    yield ([(2 * pick(generator, 0, 2) + 1, pick(generator, 4, 32), pick(generator, 1, 2)) for _ in range(4)],)


def _build_convolutions(table: Table) -> nn.Sequential:
    network, channels = nn.Sequential(), 3
    for row in table:
        if row == "pool":
            network.append(nn.MaxPool2d(2))
        else:
            network.extend(Layer("conv", *row).module((channels, 1)).children())
            channels = row[1]
    return network


def _conv(old: nn.Conv2d, **changes: Any) -> list[nn.Module]:
    settings: dict[str, Any] = {
        name: getattr(old, name) for name in ("in_channels", "out_channels", "kernel_size", "stride", "padding")
    }
    settings.update(changes)
    return [nn.Conv2d(**settings)]


@exercise(
    _tables,
    {
        "the activations are missing. Without them, 24 convolutions can do no more than one.": (
            _swap(_build_convolutions, nn.LeakyReLU, lambda _: [])
        ),
        "you used ReLU. YOLO's is leaky.": (_swap(_build_convolutions, nn.LeakyReLU, lambda _: [nn.ReLU()])),
        "the slope is PyTorch's default, 0.01. The paper's is 0.1.": (
            _swap(_build_convolutions, nn.LeakyReLU, lambda _: [nn.LeakyReLU()])
        ),
        "there is no padding, so every convolution shrinks the map. Pad by kernel // 2.": (
            _swap(_build_convolutions, nn.Conv2d, lambda old: _conv(old, padding=0))
        ),
        "the padding is always 1. It should be kernel // 2.": (
            _swap(_build_convolutions, nn.Conv2d, lambda old: _conv(old, padding=1))
        ),
        "every convolution takes 3 channels. Each takes as many as the one before had filters.": (
            _swap(_build_convolutions, nn.Conv2d, lambda old: _conv(old, in_channels=3))
        ),
        "you added batch norm. That came with YOLOv2; the paper's network has none.": (
            _swap(_build_convolutions, nn.Conv2d, lambda old: [old, nn.BatchNorm2d(old.out_channels)])
        ),
    },
    observe=describe_layers,
)
def build_convolutions(table: Table) -> nn.Sequential:
    return _build_convolutions(table)


def _heads(generator: Generator) -> Cases:
    yield 50, 8, 7, 2, 20
    for _ in range(2):
        yield pick(generator, 10, 99), pick(generator, 4, 32), pick(generator, 2, 6), 3, pick(generator, 1, 9)


@exercise(
    _heads,
    {
        "the last layer has an activation. It is linear: no sigmoid, no softmax, no ReLU.": (
            lambda *case: build_dense(*case).insert(5, nn.LeakyReLU(0.1))
        ),
        "the outputs go through a sigmoid. YOLOv1's do not.": (
            lambda *case: build_dense(*case).insert(5, nn.Sigmoid())
        ),
        "each box has classes of its own, as in YOLOv2. Here a cell has 5B + C numbers, not B(5 + C).": (
            lambda n, hidden, S, B, C: build_dense(n, hidden, S, B, B * C)
        ),
        "the dropout is missing.": (lambda *case: _swap(build_dense, nn.Dropout, lambda _: [])(*case)),
        "the output stays flat. End with nn.Unflatten(1, (S, S, 5 * B + C)).": (lambda *case: build_dense(*case)[:-1]),
    },
    observe=describe_layers,
)
def build_dense(inputs: int, hidden: int, S: int, B: int, C: int) -> nn.Sequential:
    shape = S, S, 5 * B + C
    first = Layer("dense", filters=hidden).module((inputs, 1)).children()
    return nn.Sequential(*first, nn.Dropout(0.5), nn.Linear(hidden, math.prod(shape)), nn.Unflatten(1, shape))


def _stacks(generator: Generator) -> Cases:
    yield ([(3, 1), (3, 1)],)
    yield ([(3, 1), (2, 2), (3, 1)],)
    for count in (4, 8):
        yield ([(pick(generator, 1, 5), pick(generator, 1, 2)) for _ in range(count)],)


def _field(layers: list[tuple[int, int]], own_stride: bool = False) -> int:
    return 1 + sum((k - 1) * math.prod(s for _, s in layers[: n + own_stride]) for n, (k, _) in enumerate(layers))


@exercise(
    _stacks,
    {
        "you added whole kernels. Neighbouring windows overlap: each layer adds kernel − 1 steps.": (
            lambda layers: sum((k for k, _ in layers))
        ),
        "the strides are left out. After a stride of 2, every step on the map is two pixels.": (
            lambda layers: _field([(k, 1) for k, _ in layers])
        ),
        "a layer's stride is applied to its own window. It only widens the steps of later layers.": (
            lambda layers: _field(layers, own_stride=True)
        ),
    },
)
def receptive_field(layers: list[tuple[int, int]]) -> int | None:
    return receptive_fields(tuple(Layer("conv", kernel, 1, stride) for kernel, stride in layers), 2**30)[-1]

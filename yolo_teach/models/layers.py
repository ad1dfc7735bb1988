"""A network from a table of layers. In YOLOv1 each feeds the next; `graph.py` has the tables that branch."""

import math
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..grid import Grid
from .links import Reorg, Route, Shortcut
from .network import Design, Folder, Network, Resize, first_guess

Shape = tuple[int, int]  # (channels, side) of a square map; after a fully connected layer the side is 1
Kind = Literal[
    "conv", "pool", "local", "dense", "dropout", "centre", "average",
    "route", "shortcut", "upsample", "reorg", "output", "given",
]  # fmt: skip
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "leaky": lambda: nn.LeakyReLU(0.1, True),
    "linear": nn.Identity,
    "relu": nn.ReLU,
    "logistic": nn.Sigmoid,
    "mish": nn.Mish,
    "swish": nn.SiLU,
}
MAX_LAYERS = 2000
MAX_NUMBERS = 1_000_000_000  # in all the weights, or in one image's map; the paper's network has 272 million weights


@dataclass(frozen=True)
class Layer:
    """One row of a table. `dense` is fully connected; `centre` maps pixels to −1..1; `average` pools the whole map."""

    kind: Kind
    kernel: int = 1
    filters: int = 0  # for a fully connected layer, its outputs
    stride: int = 1
    padded: bool = True  # by half a kernel on each side
    batch_norm: bool = False
    activation: str = "leaky"
    probability: float = 0.0  # of dropout
    groups: int = 1  # of a convolution's channels; or a route's, of which it takes one...
    part: int = 0  # ...namely this
    sources: tuple[int, ...] = ()  # the rows that a route or shortcut reads; negative ones count back from it
    mask: tuple[int, ...] = ()  # an output's anchors
    reach: float = 1.0  # and its scale_x_y

    def __post_init__(self) -> None:
        rules = [
            (1, self.kernel, self.stride, self.groups),
            (0, self.filters, self.part, *self.mask),
            (-9999, *self.sources),
        ]
        whole = all(type(each) is int and each >= least for least, *numbers in rules for each in numbers)
        if not (whole and self.part < self.groups and 1 <= self.reach <= 4 and self.kind in get_args(Kind)):
            raise InputError(f"there can be no such layer: {self!r:.300}")

    def inputs(self, number: int) -> list[int]:
        """The rows that this layer reads, if it is that row. The image is row −1."""
        sources = [each + number if each < 0 else each for each in self.sources]
        return sources if self.kind == "route" else [number - 1, *sources]

    def output_shape(self, shape: Shape, *others: Shape) -> Shape:
        channels, side = shape
        match self.kind:
            case "route":
                return sum(each // self.groups for each, _ in (shape, *others)), side
            case "upsample":
                return channels, side * self.stride
            case "reorg":
                return channels * self.stride**2, side // self.stride
            case "conv" | "local":
                return self.filters, (side + 2 * self.padding - self.kernel) // self.stride + 1
            case "pool":
                return channels, math.ceil(side / self.stride)
            case "dense":
                return self.filters, 1
            case "average":
                return channels, 1
        return shape

    @property
    def padding(self) -> int:
        return self.kernel // 2 if self.padded else 0

    def module(self, shape: Shape) -> nn.Module:
        """The layer, for an input of that shape. Batch norm brings a bias of its own."""
        channels, side = shape
        _, side_after = self.output_shape(shape)
        bias = not self.batch_norm
        parts: OrderedDict[str, nn.Module] = OrderedDict()
        match self.kind:
            case "conv":
                parts["op"] = nn.Conv2d(
                    channels, self.filters, self.kernel, self.stride, self.padding, 1, self.groups, bias
                )
            case "local":
                parts["op"] = LocallyConnected(channels, side_after, self)
            case "dense":
                parts["flatten"] = nn.Flatten()
                parts["op"] = nn.Linear(channels * side * side, self.filters, bias=bias)
            case "pool" if self.kernel == self.stride == 2:
                return nn.MaxPool2d(2, ceil_mode=True)
            case "pool":  # Darknet pads by kernel − 1 in all, the odd pixel going to the right and the bottom
                margin = nn.ConstantPad2d(((self.kernel - 1) // 2, self.kernel // 2) * 2, -math.inf)
                return nn.Sequential(margin, nn.MaxPool2d(self.kernel, self.stride))
            case "dropout":
                return nn.Dropout(self.probability)
            case "centre":
                return Centre()
            case "average":
                return nn.AdaptiveAvgPool2d(1)
            case "route":
                return Route(self.groups, self.part)
            case "shortcut":
                return Shortcut(ACTIVATIONS[self.activation]())
            case "upsample":
                return nn.Upsample(scale_factor=self.stride)
            case "reorg":
                return Reorg(self.stride)
            case "output" | "given":
                return nn.Identity()
        if self.batch_norm:
            parts["norm"] = (nn.BatchNorm1d if self.kind == "dense" else nn.BatchNorm2d)(self.filters)
        parts["activation"] = ACTIVATIONS[self.activation]()
        return nn.Sequential(parts)


class LocallyConnected(nn.Module):
    """A convolution that shares nothing: each place on the map has filters of its own."""

    def __init__(self, channels: int, side: int, layer: Layer) -> None:
        super().__init__()
        self.side = side
        self.patches = nn.Unfold(layer.kernel, padding=layer.padding, stride=layer.stride)
        self.weight = nn.Parameter(torch.empty(side * side * layer.filters, channels * layer.kernel**2))
        self.bias = nn.Parameter(torch.empty(layer.filters, side, side))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.unflatten(0, (self.side**2, -1))  # [place, filter, input]
        return torch.einsum("nip,pfi->nfp", self.patches(x), weight).unflatten(2, (self.side, self.side)) + self.bias


class Centre(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return 2 * pixels - 1


class ToGrid(nn.Module):
    """Darknet's output lists all classes, then all confidences, then all boxes. This sorts them into cells."""

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self.grid = grid

    def forward(self, flat: Tensor) -> Tensor:
        S, B, C = self.grid.S, self.grid.B, self.grid.C
        classes, confidences, boxes = flat.split([S * S * C, S * S * B, S * S * B * 4], dim=1)
        predictors = torch.cat([boxes.reshape(-1, S, S, B, 4), confidences.reshape(-1, S, S, B, 1)], dim=-1)
        return torch.cat([predictors.flatten(-2), classes.reshape(-1, S, S, C)], dim=-1)

    def inverse(self, tensor: Tensor) -> Tensor:
        boxes, confidences, classes = self.grid.split(tensor)
        return torch.cat([classes.flatten(1), confidences.flatten(1), boxes.flatten(1)], dim=1)


@dataclass(frozen=True, kw_only=True)
class LayerDesign(Design):
    kind = "layers"
    has_S_and_B = True
    layers: tuple[Layer, ...]  # all but the last, which is fully connected and linear, and as wide as the grid needs
    resize: Resize = "darknet"
    classifier: bool = False  # then the output is [N, C], a logit for each class

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "layers", as_layers(self.layers))

    @property
    def is_detector(self) -> bool:
        return not self.classifier

    def table(self, grid: Grid) -> tuple[Layer, ...]:
        outputs = grid.C if self.classifier else math.prod(grid.shape)
        return *self.layers, Layer("dense", filters=outputs, activation="linear")

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        body = nn.Sequential(*build_layers(self.table(grid), self.size))
        if not blank:
            bias = torch.zeros(grid.C) if self.classifier else ToGrid(grid).inverse(first_guess(grid)[None])[0]
            initialise(body, {-1: bias})
        return Network(self, grid, body if self.classifier else body.append(ToGrid(grid)))


def as_layers(rows: Iterable[Any]) -> tuple[Layer, ...]:
    """Layers, also from the dictionaries and lists that JSON gives."""
    layers = (Layer(**row) if isinstance(row, dict) else row for row in rows)
    return tuple(replace(each, sources=tuple(each.sources), mask=tuple(each.mask)) for each in layers)


def walk(table: Sequence[Layer], side: int, given: Sequence[Shape] = ()) -> list[Shape]:
    """Each layer's output, from pixels or from the given maps. A table that cannot be built is refused."""
    if len(table) > MAX_LAYERS:
        raise InputError(f"the network has {len(table):,} layers; the limit is {MAX_LAYERS:,}")
    shapes = list(given)
    flat = False
    for number, layer in list(enumerate(table))[len(given) :]:
        name = f"layer {number} ({layer.kind})"
        rows = layer.inputs(number)
        if not rows or not all((0 if layer.sources else -1) <= row < number for row in rows):
            raise InputError(f"{name} reads a layer that does not come before it")
        inputs = [shapes[row] if row >= 0 else (3, side) for row in rows]
        channels, after = layer.output_shape(*inputs)
        fold = layer.stride if layer.kind == "reorg" else 1
        if len({each for _, each in inputs}) > 1 or inputs[0][1] % fold:
            raise InputError(f"{name} gets maps that do not fit together; is the input size a multiple of 32?")
        if layer.filters % layer.groups or any(each % (layer.groups * fold**2) for each, _ in inputs):
            raise InputError(f"{name} cannot divide its channels into equal groups")
        if min(channels, after) < 1 or channels * after**2 > MAX_NUMBERS:
            raise InputError(f"{name} would give a map of {after}×{after}×{channels}")
        if layer.kernel > 99:
            raise InputError(f"{name} has a window of {layer.kernel}; the limit is 99")
        if flat and layer.kind not in ("dense", "dropout"):
            raise InputError(f"{name} follows a fully connected layer, which gives no map")
        shapes.append((channels, after))
        flat = flat or layer.kind == "dense"
    count = sum(channels * side**2 for channels, side in shapes)
    if count > 2 * MAX_NUMBERS:
        raise InputError(f"one image's maps would hold {count:,} numbers; the limit is {2 * MAX_NUMBERS:,}")
    return shapes


def build_layers(table: Sequence[Layer], side: int, given: Sequence[Shape] = ()) -> list[nn.Module]:
    """Modules whose weights have shapes only: no memory is taken until we know how much."""
    with torch.device("meta"):
        shapes = [(3, side), *walk(table, side, given)]
        modules = [layer.module(shape) for layer, shape in zip(table, shapes, strict=False)]
    count = sum(each.numel() for module in modules for each in module.parameters())
    if count > MAX_NUMBERS:
        raise InputError(f"the network would have {count:,} weights; the limit is {MAX_NUMBERS:,}")
    return modules


@torch.no_grad()
def initialise(body: nn.Sequential, output_biases: dict[int, Tensor]) -> None:
    """He's rule keeps the signal's size from layer to layer, without which 24 plain convolutions would not train."""
    for module in body.to_empty(device="cpu").modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            module.reset_parameters()
        elif isinstance(module, nn.Conv2d | nn.Linear | LocallyConnected):
            nn.init.kaiming_uniform_(module.weight, a=0.1)
            if module.bias is not None:
                module.bias.zero_()
    for number, bias in output_biases.items():
        body[number].get_parameter("op.weight").mul_(0.02)
        body[number].get_parameter("op.bias").copy_(bias)

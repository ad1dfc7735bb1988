"""A network from a table of layers, each feeding the next: all that YOLOv1 needs."""

import math
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..grid import Grid
from .network import Design, Folder, Network, first_guess

Shape = tuple[int, int]  # (channels, side) of a square map; after a dense layer the side is 1
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "leaky": lambda: nn.LeakyReLU(0.1, True),
    "linear": nn.Identity,
    "relu": nn.ReLU,
    "logistic": nn.Sigmoid,
}
MAX_NUMBERS = 1_000_000_000  # in all the weights, or in one picture's map; the paper's network has 272 million weights


@dataclass(frozen=True)
class Layer:
    """One row of a table. `centre` maps pixels to −1..1; `average` is the mean over the whole map."""

    kind: Literal["conv", "pool", "local", "dense", "dropout", "centre", "average"]
    kernel: int = 1
    filters: int = 0  # for a dense layer, its outputs
    stride: int = 1
    padded: bool = True  # by half a kernel on each side
    batch_norm: bool = False
    activation: str = "leaky"
    probability: float = 0.0  # of dropout

    def output_shape(self, shape: Shape) -> Shape:
        channels, side = shape
        match self.kind:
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
        (channels, side), (_, side_after), bias = shape, self.output_shape(shape), not self.batch_norm
        parts: OrderedDict[str, nn.Module] = OrderedDict()
        match self.kind:
            case "conv":
                parts["op"] = nn.Conv2d(channels, self.filters, self.kernel, self.stride, self.padding, bias=bias)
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
        slots = torch.cat([boxes.reshape(-1, S, S, B, 4), confidences.reshape(-1, S, S, B, 1)], dim=-1)
        return torch.cat([slots.flatten(-2), classes.reshape(-1, S, S, C)], dim=-1)

    def inverse(self, tensor: Tensor) -> Tensor:
        boxes, confidences, classes = self.grid.split(tensor)
        return torch.cat([classes.flatten(1), confidences.flatten(1), boxes.flatten(1)], dim=1)


@dataclass(frozen=True, kw_only=True)
class LayerDesign(Design):
    kind = "layers"
    layers: tuple[Layer, ...]  # all but the last, which is always dense and linear, and as wide as the grid needs
    resize: Literal["bicubic", "darknet"] = "darknet"
    classifier: bool = False  # then the output is [N, C], a logit for each class

    def __post_init__(self) -> None:
        super().__post_init__()
        layers = tuple(Layer(**each) if isinstance(each, dict) else each for each in self.layers)  # as JSON gives them
        object.__setattr__(self, "layers", layers)

    def table(self, grid: Grid) -> tuple[Layer, ...]:
        outputs = grid.C if self.classifier else math.prod(grid.shape)
        return *self.layers, Layer("dense", filters=outputs, activation="linear")

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        body, shape, flat = nn.Sequential(), (3, self.size), False
        for number, layer in enumerate(self.table(grid)):
            after = layer.output_shape(shape)
            if min(after) < 1 or after[0] * after[1] ** 2 > MAX_NUMBERS:
                raise InputError(f"layer {number} ({layer.kind}) would give a map of {after[1]}×{after[1]}×{after[0]}")
            if layer.kernel > 99:
                raise InputError(f"layer {number} ({layer.kind}) has a window of {layer.kernel}; the limit is 99")
            if flat and layer.kind not in ("dense", "dropout"):
                raise InputError(f"layer {number} ({layer.kind}) follows a dense layer, which gives no map")
            with torch.device("meta"):  # shapes only: no memory is taken until we know how much
                body.append(layer.module(shape))
            shape, flat = after, flat or layer.kind == "dense"
        if (count := sum(each.numel() for each in body.parameters())) > MAX_NUMBERS:
            raise InputError(f"the network would have {count:,} weights; the limit is {MAX_NUMBERS:,}")

        if not blank:
            bias = torch.zeros(grid.C) if self.classifier else ToGrid(grid).inverse(first_guess(grid)[None])[0]
            _initialise(body.to_empty(device="cpu"), bias)
        return Network(self, grid, body if self.classifier else body.append(ToGrid(grid)))


@torch.no_grad()
def _initialise(body: nn.Sequential, output_bias: Tensor) -> None:
    """He's rule keeps the signal's size from layer to layer, without which 24 plain convolutions would not train."""
    for module in body.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            module.reset_parameters()
        elif isinstance(module, nn.Conv2d | nn.Linear | LocallyConnected):
            nn.init.kaiming_uniform_(module.weight, a=0.1)
            if module.bias is not None:
                module.bias.zero_()
    body[-1].get_parameter("op.weight").mul_(0.02)
    body[-1].get_parameter("op.bias").copy_(output_bias)

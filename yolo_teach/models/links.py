"""Darknet's layers without weights that join maps or fold them."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Route(nn.Module):
    """Stacks maps along their channels. With groups, only one of so many equal parts of each."""

    def __init__(self, groups: int, part: int) -> None:
        super().__init__()
        self.groups = groups
        self.part = part

    def forward(self, *maps: Tensor) -> Tensor:
        parts = [each.chunk(self.groups, dim=1)[self.part] if self.groups > 1 else each for each in maps]
        return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]


class Shortcut(nn.Module):
    """Adds an earlier map: a residual connection. It is cut or padded to the channels of the newer one."""

    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, x: Tensor, earlier: Tensor) -> Tensor:
        missing = int(x.shape[1] - earlier.shape[1])
        if missing:
            earlier = functional.pad(earlier, (0, 0, 0, 0, 0, missing))
        return self.activation(x + earlier)


class Reorg(nn.Module):
    """YOLOv2's passthrough: a map half as wide and high, with four times the channels, and no number lost.

    It looks like `pixel_unshuffle` and is not: Darknet reads the map as if it had another shape, which mixes places
    that lie far apart. The published weights have learned to live with that.
    """

    def __init__(self, stride: int) -> None:
        super().__init__()
        self.stride = stride

    def forward(self, x: Tensor) -> Tensor:
        (N, channels, height, width), s = x.shape, self.stride
        mixed = x.reshape(N, channels // s**2, height, s, width, s).permute(0, 3, 5, 1, 2, 4)
        return mixed.reshape(N, channels * s**2, height // s, width // s)

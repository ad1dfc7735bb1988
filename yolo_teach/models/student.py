"""A network's first layers, set up to learn by distillation: to predict the features of a teacher, DINOv2."""

from dataclasses import dataclass

from torch import nn

from ..grid import Grid
from .layers import Layer, LayerDesign, build_layers, initialise
from .network import Folder, Network

TEACHER_CHANNELS = 384


@dataclass(frozen=True, kw_only=True)
class StudentDesign(LayerDesign):
    """Its output is [N, 384, h, w]: a guess at the teacher's features, on a map twice as fine as the layers' own."""

    kind = "student"

    @property
    def is_detector(self) -> bool:
        return False

    def table(self, grid: Grid) -> tuple[Layer, ...]:
        return *self.layers, Layer("conv", filters=2 * 2 * TEACHER_CHANNELS, activation="linear")

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        body = nn.Sequential(*build_layers(self.table(grid), self.size))
        if not blank:
            initialise(body, {})
        # Each place predicts its four quarters, so it has to know where within it things lie.
        return Network(self, grid, body.append(nn.PixelShuffle(2)))

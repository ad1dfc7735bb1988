"""Networks with anchors. Their tables branch and join, and end at one or more outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import torch
from torch import Tensor, nn

from ..anchors import Anchors, Scale, cluster
from ..boxes import Size, xyxy_to_cxcywh
from ..data.dataset import Dataset
from ..errors import InputError
from ..grid import Grid
from .layers import Layer, Shape, as_layers, build_layers, initialise, walk
from .network import Design, Folder, Network

MAX_PREDICTORS = 1_000_000


class Graph(nn.Sequential):
    """Pixels, or a backbone's maps, to the predictors [N, P, 5 + C]."""

    table: Sequence[Layer] = ()
    depth = 0  # 5 + C

    def steps(self, x: Tensor | list[Tensor]) -> Iterator[Tensor]:
        """Each layer's output in turn. Only those that a later layer asks for are kept."""
        wanted = {row for number, layer in enumerate(self.table) for row in layer.inputs(number) if row != number - 1}
        given = x
        kept: dict[int, Tensor] = {}
        for number, (layer, module) in enumerate(zip(self.table, self, strict=True)):
            if layer.kind == "given":
                x = given[number]
            else:
                x = module(*(x if source == number - 1 else kept[source] for source in layer.inputs(number)))
            assert isinstance(x, Tensor)
            if number in wanted:
                kept[number] = x
            yield x

    def forward(self, x: Tensor | list[Tensor]) -> Tensor:
        maps = [each for layer, each in zip(self.table, self.steps(x), strict=True) if layer.kind == "output"]
        # A map's channels are one anchor's numbers after another's.
        return torch.cat([each.permute(0, 2, 3, 1).reshape(len(each), -1, self.depth) for each in maps], dim=1)


@dataclass(frozen=True, kw_only=True)
class AnchorDesign(Design):
    version: int  # 2, 3 or 4: whose classes and loss
    layers: tuple[Layer, ...]  # a convolution just before an output has no filters here: they follow from the classes
    anchors: tuple[tuple[float, float], ...]  # widths and heights in pixels of the input
    ignore: float
    height: int | None = None  # if the input is not square; `size` is then its width

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "layers", as_layers(self.layers))
        object.__setattr__(self, "anchors", tuple((round(float(w), 4), round(float(h), 4)) for w, h in self.anchors))
        masks = [layer.mask for layer in self.layers if layer.kind == "output"]
        if not 0 <= self.ignore <= 1:
            raise InputError(f"ignore is an IoU, from 0 to 1, not {self.ignore}")
        if not all(0 < side < 1e5 for anchor in self.anchors for side in anchor) or self.version not in (2, 3, 4):
            raise InputError("anchors are widths and heights above 0, in pixels, and the version is 2, 3 or 4")
        if not masks or not all(mask and set(mask) <= set(range(len(self.anchors))) for mask in masks):
            raise InputError(f"each output needs a mask that picks from the {len(self.anchors)} anchors, not {masks}")

    @property
    def input_size(self) -> Size:
        return self.size, self.height or self.size

    def given(self, side: int) -> list[Shape]:
        """The maps that the table starts from, if not from pixels."""
        return []

    def table(self, grid: Grid) -> tuple[Layer, ...]:
        return tuple(
            replace(layer, filters=len(after.mask) * (5 + grid.C)) if after.kind == "output" else layer
            for layer, after in zip(self.layers, [*self.layers[1:], Layer("dropout")], strict=True)
        )

    def fitted_to(self, dataset: Dataset) -> Self:
        """With as many anchors as before, clustered from that data's boxes as they are in this network's input."""
        image, unit_boxes = dataset.unit_boxes()
        inner_sizes = torch.tensor([self.inner_size(sample.size) for sample in dataset])
        sizes = xyxy_to_cxcywh(unit_boxes)[:, 2:] * inner_sizes[image]
        used = sorted({anchor for layer in self.layers for anchor in layer.mask})
        layers = list(self.layers)
        if used[0] > 0:  # YOLOv4-tiny's last mask leaves out the smallest anchor, and so the smallest objects
            layers = [
                replace(each, mask=tuple(k - used[0] for k in each.mask)) if used[0] in each.mask else each
                for each in layers
            ]
        anchors = tuple(map(tuple, cluster(sizes, len(self.anchors)).round(decimals=1).clamp(min=1).tolist()))
        return replace(self, layers=tuple(layers), anchors=anchors)

    def layout(self, grid: Grid) -> Anchors:
        return _layout(self, grid)

    def resized(self, size: int, grid: Grid) -> Self:
        """Convolutions take any size. The anchors keep their size in pixels, as in Darknet."""
        height = self.height and 32 * round(self.height * size / self.size / 32)
        design = replace(self, size=size, height=height)
        design.layout(grid)  # which refuses a size at which the maps do not fit together
        return design

    def graph(self, grid: Grid, blank: bool, given: Sequence[Shape] = ()) -> Graph:
        self.layout(grid)  # which refuses a size at which the maps do not fit together
        odd = {layer.kind for layer in self.layers} & {"dense", "local", "average"}
        if odd:
            raise InputError(f"a network with anchors is convolutional throughout, and has no {odd.pop()} layer")
        graph = Graph(*build_layers(self.table(grid), max(self.input_size), given))
        graph.table = self.table(grid)
        graph.depth = 5 + grid.C
        if not blank:
            # Each box starts as its anchor. Nearly every predictor is background, so objectness starts low.
            guess = torch.tensor([0, 0, 0, 0, -3.0 if self.version == 2 else -6.0, *[-1.0] * grid.C])
            outputs = {number - 1: guess.repeat(len(each.mask)) for number, each in enumerate(graph.table) if each.mask}
            initialise(graph, outputs)
        return graph


@dataclass(frozen=True, kw_only=True)
class GraphDesign(AnchorDesign):
    """From pixels, like Darknet's networks."""

    kind = "graph"

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        return Network(self, grid, self.graph(grid, blank))


@dataclass(frozen=True, kw_only=True)
class PyramidDesign(AnchorDesign):
    """From the maps of a pretrained backbone at strides of 8, 16 and 32. It is fine-tuned."""

    kind = "pyramid"
    backbone: str

    def given(self, side: int) -> list[Shape]:
        if side % 32:
            raise InputError(f"the input size must be a multiple of 32, not {side}")
        return [(4, side // stride) for stride in (8, 16, 32)]  # only the backbone knows the true channels

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        from .backbone import Pyramid  # timm is slow to import

        sides = self.given(self.size)
        backbone = Pyramid(self.backbone, self.size, not blank, backbone_folder)
        given = [(channels, side) for channels, (_, side) in zip(backbone.channels, sides, strict=True)]
        return Network(self, grid, nn.Sequential(backbone, self.graph(grid, blank, given)))


@lru_cache(32)
def _layout(design: AnchorDesign, grid: Grid) -> Anchors:
    table = design.table(grid)
    width, height = design.input_size
    across, down = (walk(table, side, design.given(side)) for side in (width, height))
    scales = [
        Scale(x[1], y[1], each.mask, each.reach) for each, x, y in zip(table, across, down, strict=True) if each.mask
    ]
    unit_sizes = tuple((w / width, h / height) for w, h in design.anchors)
    anchors = Anchors(design.version, unit_sizes, tuple(scales), grid.C, design.ignore)
    if anchors.starts[-1] > MAX_PREDICTORS:
        raise InputError(f"the network would predict {anchors.starts[-1]:,} boxes; the limit is {MAX_PREDICTORS:,}")
    return anchors

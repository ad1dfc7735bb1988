"""The widgets of lesson 12."""

from collections.abc import Sequence
from functools import cache

import torch
from PIL import Image
from torch import Tensor

from ...anchors import cluster, mean_best_iou, shape_iou
from ...boxes import cxcywh_to_xyxy
from ...families.anchor_based import AnchorLook
from ...models.layers import Layer, walk
from ...models.summary import receptive_fields
from ...plots import fit
from ...plots.anchors import anchor_cell_html, draw_anchor_cell, scale_names
from ...plots.charts import chart, to_image
from ..exercises.anchors import anchor_box
from ..widgets import choice, explore, slider
from .common import GUESS, OTHER, box_at, canvas_on, facts, mark


def stretching(image: Image.Image) -> None:
    """An anchor in one cell, and the box that four outputs make of it."""
    anchor, S, row, column = torch.tensor([0.3, 0.2]), 7, 3, 3

    def draw(**t: float) -> tuple[Image.Image, str]:
        canvas, box = canvas_on(image, dim=0), anchor_box(torch.tensor(list(t.values())), row, column, S, anchor)
        canvas.light_up(S, row, column)
        canvas.dashed(box_at((column + 0.5) / S, (row + 0.5) / S, *anchor.tolist()).tolist(), OTHER)
        mark(canvas, cxcywh_to_xyxy(box), "", GUESS)
        canvas.dot(box[:2].tolist(), GUESS)
        return canvas.image, facts(
            [f"centre x = ({column} + σ({t['tx']:.1f})) / {S}", f"{box[0]:.3f}"],
            [f"centre y = ({row} + σ({t['ty']:.1f})) / {S}", f"{box[1]:.3f}"],
            [f"w = {anchor[0]:.1f} × exp({t['tw']:.1f})", f"{box[2]:.3f}"],
            [f"h = {anchor[1]:.1f} × exp({t['th']:.1f})", f"{box[3]:.3f}"],
            note="The anchor is dashed.",
        )

    explore(
        draw,
        **{name: slider(name, 0.0, -most, most, 0.1) for name, most in {"tx": 6, "ty": 6, "tw": 2, "th": 2}.items()},
    )


def clusters(sizes: Tensor) -> None:
    """Every box as a point, coloured by the anchor that fits it best."""
    anchors_for, few = cache(lambda k: cluster(sizes, k)), sizes[:: 1 + len(sizes) // 1500]
    for k in range(1, 13):
        anchors_for(k)

    def draw(k: int) -> tuple[Image.Image, str]:
        anchors = anchors_for(k)
        axes = chart(title=f"k = {k}", xlabel="width, as a fraction of the image", ylabel="height, as a fraction")
        best, nearest = shape_iou(few[:, None], anchors).max(dim=1)
        for number in range(k):
            axes.plot(*few[nearest == number].T, ".", markersize=3)
        axes.plot(*anchors.T, "kX", markersize=9, markeredgecolor="white")
        return to_image(axes.figure), facts(
            ["mean IoU with the best anchor", f"<b>{mean_best_iou(sizes, anchors):.2f}</b>"],
            ["boxes with no anchor above 0.5", f"{(best < 0.5).float().mean():.0%}"],
            note="A point is one box, and a cross an anchor. Where the box lay in its image plays no part.",
        )

    explore(draw, k=slider("anchors", 3, 1, 12))


def feature_layer(image: Image.Image, table: Sequence[Layer], size: int = 128) -> None:
    """What a detector gets if its head, two 3×3 convolutions, reads each of the table's convolutions."""
    rows = [number for number, layer in enumerate(table) if layer.kind == "conv"]

    def draw(convolution: int) -> tuple[Image.Image, str]:
        layers = (*table[: rows[convolution - 1] + 1], Layer("conv", 3, 1), Layer("conv", 3, 1))
        (channels, S), field = walk(layers, size)[-3], receptive_fields(layers, size)[-1] or 0
        canvas, middle = canvas_on(image, dim=0.2), (S // 2 + 0.5) / S
        canvas.grid(S, opacity=min(0.6, 8 / S))
        mark(canvas, box_at(middle, middle, field / size, field / size), "one cell sees", GUESS)
        return canvas.image, facts(
            ["stride", str(size // S)],
            ["grid", f"<b>{S}×{S}</b>, of {channels} features"],
            ["receptive field, with the head", f"<b>{field}</b> of {size} pixels"],
        )

    explore(draw, convolution=slider("convolution", len(rows), 1, len(rows)))


def cells(image: Image.Image, anchor_look: AnchorLook) -> None:
    """Choose a place and a scale, and see that cell's anchors and all its numbers."""
    small, names, (scale, row, column) = fit(image), scale_names(anchor_look), anchor_look.best_cell()
    scales = anchor_look.anchors.scales

    def draw(x: float, y: float, grid: str = names[0]) -> tuple[Image.Image, str]:
        columns, rows, _, _ = scales[names.index(grid)]
        cell = names.index(grid), min(int(y * rows), rows - 1), min(int(x * columns), columns - 1)
        return draw_anchor_cell(small, anchor_look, *cell), anchor_cell_html(anchor_look, *cell)

    explore(
        draw,
        x=slider("across", (column + 0.5) / scales[scale].columns, 0, 1, 0.01),
        y=slider("down", (row + 0.5) / scales[scale].rows, 0, 1, 0.01),
        **({"grid": choice(names, names[scale])} if names[1:] else {}),
    )

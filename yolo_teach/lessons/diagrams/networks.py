"""Diagrams of YOLOv1's networks, with the shapes that their layers really give."""

import math
from itertools import groupby

from ...grid import Grid
from ...models import yolov1
from ...models.layers import walk
from ...plots.charts import BLUE, GREEN, GREY, ORANGE
from .sketch import PURPLE, Sketch, described


def _maps(name: str) -> Sketch:
    """A block for each size of map, as tall as its side and as thick as its channels, though not to scale."""
    table = yolov1.design(name).table(Grid())
    blocks = [("image", 448, 3, GREY)]
    rows = zip(table, walk(table, 448), strict=True)
    stages = [list(stage) for _, stage in groupby(rows, key=lambda row: row[1][1])]  # by the side of the output
    for stage in stages[:-1]:
        count = sum(layer.kind == "conv" for layer, _ in stage)
        lines = ["pool"] * (stage[0][0].kind == "pool") + [f"{count} conv"]
        channels, side = stage[-1][1]
        blocks.append(("\n".join(lines), side, channels, BLUE))
    blocks += [("fully\nconnected", 1, layer.filters, PURPLE) for layer, _ in stages[-1] if layer.kind == "dense"]

    sketch = Sketch(34)
    step = 100 / len(blocks)
    for k, (label, side, channels, colour) in enumerate(blocks):
        x = step * (k + 0.5)
        width = 1.2 if side == 1 else 0.6 + 0.17 * math.sqrt(channels)
        height = 0.3 * math.sqrt(channels) if side == 1 else math.sqrt(side)
        is_output = k == len(blocks) - 1
        sketch.block(x, 17, width, height, colour=ORANGE if is_output else colour)
        shape = f"{channels:,}" if side == 1 else f"{side}×{side}\n×{channels}"
        sketch.text(x, 3, label, size=10.5)
        sketch.text(x, 31, shape + "\n= 7×7×30" * is_output, size=10.5)
        if k:
            sketch.arrow((x - step / 2 - 0.9, 17), (x - step / 2 + 0.9, 17))
    return sketch


@described
def figure_3() -> Sketch:
    """YOLO as a row of blocks. Through 24 convolutions the map shrinks from 448 to 7 on a side, and deepens from 3
    channels to 1,024. Two fully connected layers follow, of 4,096 and 1,470 units.
    """
    return _maps("yolov1")


@described
def fast_yolo() -> Sketch:
    """Fast YOLO as a row of blocks. Nine convolutions and six pools lead to a map of 7 by 7 by 1,024. Fully connected
    layers of 256, 4,096 and 1,470 units follow.
    """
    return _maps("fast-yolo")


@described
def backbone_and_head() -> Sketch:
    """An image of 294 pixels goes through the frozen backbone DINOv2 to a map of 21 by 21 by 384. The head's six
    convolutions take that to 96 channels, then to 7 by 7 by 192, and to the 7 by 7 by 30 tensor.
    """
    blocks = {
        ("image", GREY): "294×294×3",
        ("DINOv2", GREY): "21×21×384",
        ("1×1", BLUE): "21×21×96",
        ("3×3", BLUE): "21×21×96",
        ("3×3\nstride 3", BLUE): "7×7×192",
        ("3×3,\ntwice", BLUE): "7×7×192",
        ("1×1\nlinear", ORANGE): "7×7×30",
    }
    sketch = Sketch(21)
    middles = sketch.chain(11.5, 8, list(blocks))
    for x, shape in zip(middles, blocks.values(), strict=True):
        sketch.text(x, 18, shape, size=11)
    sketch.text(middles[1], 3.8, "backbone: frozen\n22 million weights", "#555555", weight="bold")
    sketch.text(middles[4], 3.8, "head: trained by you\nunder 1 million weights", BLUE, weight="bold")
    return sketch


@described
def distillation() -> Sketch:
    """One image goes to a frozen teacher, DINOv2, and to a student, the convolutions of Fast YOLO. The loss compares
    their two maps of features. No label is used.
    """
    sketch = Sketch(22)
    sketch.block(7, 11, 12, 8, "image,\nno label", GREY)
    sketch.chain(5, 7, [("teacher: DINOv2, frozen", GREY), ("384 features for each patch", GREEN)], 19, 76)
    sketch.chain(17, 7, [("student: Fast YOLO's\nconvolutions", BLUE), ("its guess at those features", ORANGE)], 19, 76)
    for y, end in ((5, 7), (17, 15)):
        sketch.arrow((13, 11), (16, 11), (16, y), (19, y))
        sketch.arrow((76, y), (90, y), (90, end))
    sketch.block(90, 11, 18, 8, "loss: how far\nthey differ", PURPLE)
    return sketch

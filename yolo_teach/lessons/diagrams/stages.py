"""Diagrams of the two-stage detectors."""

import torch
from torch.nn.functional import adaptive_max_pool2d

from ...plots.charts import BLUE, GREEN, GREY, ORANGE
from .sketch import PURPLE, Sketch, described


@described
def four_detectors() -> Sketch:
    """Four pipelines, one above the other. R-CNN runs its convolutions on each of 2,000 regions. Fast R-CNN runs them
    once, and pools regions from the map. Faster R-CNN also proposes regions from that map. YOLO has no regions.
    """
    once = ("convolutions", BLUE)
    search = ("Selective Search:\n2,000 regions", GREY)
    per_region = [("RoI pooling", ORANGE), ("class and\ncorrected box", ORANGE)]
    rows = {
        "R-CNN": [
            search,
            ("crop and\nresize", ORANGE),
            ("convolutions", ORANGE),
            ("SVMs, and a\nbox regressor", ORANGE),
        ],
        "Fast\nR-CNN": [search, once, *per_region],
        "Faster\nR-CNN": [once, ("RPN:\n300 regions", BLUE), *per_region],
        "YOLO": [once, ("all the classes\nand boxes", BLUE)],
    }
    sketch = Sketch(41)
    for k, (name, blocks) in enumerate(rows.items()):
        sketch.text(6, 5 + 9 * k, name, size=13, weight="bold")
        sketch.chain(5 + 9 * k, 6.5, blocks, left=13, right=10.4 + 22.15 * len(blocks))
    legend = {"not learned": GREY, "once for each image": BLUE, "once for each region": ORANGE}
    for k, (meaning, colour) in enumerate(legend.items()):
        sketch.block(20 + 25 * k, 38.5, 3, 2, colour=colour)
        sketch.text(23 + 25 * k, 38.5, meaning, ha="left")
    return sketch


@described
def roi_pooling() -> Sketch:
    """A region 6 wide and 4 high on an 8 by 8 feature map is cut into 2 by 2 bins. The largest value of each bin goes
    into a 2 by 2 output, whatever the region's size.
    """
    values = torch.randint(10, (8, 8), generator=torch.Generator().manual_seed(4))
    pooled = adaptive_max_pool2d(values[None, 2:6, 1:7].float(), 2)[0]
    sketch = Sketch(35)
    sketch.grid(10, 2, 28, 8, "#cccccc")
    for row, column in torch.cartesian_prod(torch.arange(8), torch.arange(8)).tolist():
        sketch.text(11.75 + 3.5 * column, 3.85 + 3.5 * row, str(int(values[row, column])))
    for k, colour in enumerate((BLUE, ORANGE, GREEN, PURPLE)):
        row, column = divmod(k, 2)
        x, y = 13.5 + 10.5 * column, 9 + 7 * row
        sketch.rectangle([x, y, x + 10.5, y + 7], colour, 0.25, zorder=2)
        sketch.block(72 + 7 * column, 12.5 + 7 * row, 7, 7, f"{pooled[row, column]:g}", colour, size=16)
    sketch.arrow((41, 16), (65, 16))
    sketch.text(53, 12, "the largest\nof each bin", size=13)
    sketch.text(24, 32.5, "one channel, and the region (1, 2, 7, 6)")
    sketch.text(75.5, 26, "2 × 2 for any region")
    return sketch

"""The widgets of lesson 05."""

from itertools import pairwise

from PIL import Image

from ...models.layers import Layer
from ...models.summary import receptive_fields
from ...models.yolov1 import TABLES
from ...plots import fit
from ...plots.charts import BLUE, ORANGE, chart, to_image
from ..exercises.networks import conv_cost
from ..widgets import choice, explore, slider
from .common import GUESS, OTHER, box_at, canvas_on, facts, mark

NETWORKS = {"YOLO": "yolov1", "Fast YOLO": "fast-yolo"}


def _walk(network: str, side: int) -> list[tuple[Layer, tuple[int, int], tuple[int, int]]]:
    """Each convolution and pool, with its output's (channels, side) and its (parameters, FLOPs)."""
    rows, shape = [], (3, side)
    for layer in (each for part in TABLES[NETWORKS[network]] for each in part if each.kind in ("conv", "pool")):
        after = layer.output_shape(shape)
        rows.append((layer, after, conv_cost(shape[0], layer.filters, layer.kernel, after[1])))
        shape = after
    return rows


def layers(image: Image.Image) -> None:
    """Walk down Figure 3: each layer's map over the image, and how much one place on it sees."""
    square, rows = fit(image.resize((448, 448))), _walk("YOLO", 448)
    fields = receptive_fields(tuple(layer for layer, _, _ in rows), 448)

    def draw(number: int) -> tuple[Image.Image, str]:
        (layer, (channels, side), (parameters, flops)), field = rows[number], fields[number] or 0
        canvas, middle = canvas_on(square, (448, 448), 0.2), (side // 2 + 0.5) * 448 / side
        canvas.grid(side, opacity=min(0.7, 12 / side))
        canvas.fill(box_at(middle, middle, field, field).tolist(), OTHER, 0.25)
        mark(canvas, box_at(middle, middle, field, field).clamp(0, 448), "what it sees", OTHER)
        canvas.fill(canvas.cell(side, side // 2, side // 2), GUESS, 1)
        return canvas.image, facts(
            [f"layer {number}", f"<b>{layer.kind} {layer.kernel}×{layer.kernel}, stride {layer.stride}</b>"],
            ["output", f"{side} × {side} × {channels}"],
            ["parameters", f"{parameters:,}"],
            ["FLOPs", f"{flops / 1e6:,.0f} million"],
            ["receptive field", f"{field} × {field} pixels"],
            note="Orange is one place on this layer's map. Blue is all the pixels that can affect it.",
        )

    explore(draw, number=slider("layer", 14, 0, len(rows) - 1))


def costs() -> None:
    """Where the parameters and the arithmetic are, as the input and the hidden layer grow."""

    def draw(network: str, side: int, hidden: int) -> tuple[Image.Image, str]:
        rows = _walk(network, side)
        channels, last = rows[-1][1]
        sizes = [channels * last * last, *([256] if network == "Fast YOLO" else []), hidden, 1470]
        dense = [conv_cost(inputs, outputs, 1, 1) for inputs, outputs in pairwise(sizes)]
        convolutions = [cost for layer, _, cost in rows if layer.kind == "conv"]
        axes, totals = (
            chart(
                xlabel="layer with weights (shaded: fully connected)", ylabel="fraction of the whole, %", ylim=(0, 100)
            ),
            [],
        )
        for k, (name, colour) in enumerate((("parameters", BLUE), ("FLOPs", ORANGE))):
            each = [cost[k] for cost in (*convolutions, *dense)]
            totals.append(sum(each))
            middles = [n + 0.8 + 0.4 * k for n in range(len(each))]
            axes.vlines(middles, 0, [100 * n / totals[-1] for n in each], colour, lw=110 / len(each), label=name)
        axes.axvspan(len(convolutions) + 0.5, len(each) + 0.5, color="black", alpha=0.08)
        axes.set(title=f"{network} at {side} × {side}", xlim=(0.5, len(each) + 0.5))
        axes.legend(loc="upper left")
        parts = {"convolutions": convolutions, "fully connected layers": dense, "all": convolutions + dense}
        table = [
            [name, *(f"{sum(cost[k] for cost in part) / 1e6:,.0f}" for k in (0, 1))] for name, part in parts.items()
        ]
        note = f"The last map is {last} × {last} × {channels}."
        return to_image(axes.figure), facts(*table, header=["in millions", "parameters", "FLOPs"], note=note)

    explore(
        draw,
        network=choice(list(NETWORKS)),
        side=slider("input side", 448, 64, 896, 64),
        hidden=slider("hidden units", 4096, 256, 8192, 256),
    )

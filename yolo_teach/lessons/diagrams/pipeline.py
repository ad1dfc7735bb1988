"""Diagrams of the whole: from an image to detections, the tensor between them, and the loss."""

from ...data.images import photo
from ...grid import Grid
from ...plots.charts import BLUE, GREEN, GREY, ORANGE
from ...plots.curves import TERMS
from .sketch import PURPLE, Sketch, described


@described
def pipeline() -> Sketch:
    """An image goes through the network once and becomes a 7 by 7 by 30 tensor. Plain arithmetic then decodes 98
    boxes, keeps those above a threshold, and removes duplicates by non-maximum suppression.
    """
    grid = Grid()
    sketch = Sketch(24)
    sketch.image(photo("dog").resize((224, 224)), [1, 5, 14, 18])
    sketch.grid(1, 5, 13, grid.S, "white")
    sketch.text(7.5, 20.5, "image")
    sketch.arrow((14, 11.5), (17, 11.5))
    steps = [
        ("network\n\none forward\npass", BLUE),
        ("tensor\n\n{} × {} × {}".format(*grid.shape), ORANGE),
        (f"decode\n\n{grid.S**2 * grid.B} boxes,\nwith scores", GREY),
        ("threshold\n\ndrop low\nscores", GREY),
        ("NMS\n\ndrop\nduplicates", GREY),
        ("detections\n\nclass, score\nand box", GREEN),
    ]
    middles = sketch.chain(11.5, 13, steps, left=17)
    sketch.text(middles[0], 2.5, "learned", BLUE, weight="bold")
    sketch.text(middles[3], 2.5, "fixed arithmetic: no weights", "#555555", weight="bold")
    return sketch


@described
def tensor() -> Sketch:
    """A 7 by 7 grid, 30 numbers deep, with the cell in row 4, column 2 pulled out. Its numbers are x, y, root w, root h
    and a confidence for box 0, the same five for box 1, and then 20 class probabilities.
    """
    grid = Grid()
    sketch = Sketch(33)
    for depth in range(5, 0, -1):
        sketch.rectangle(
            [2 + depth, 7 - depth, 23 + depth, 28 - depth], GREY, facecolor="white", linewidth=0.8, zorder=0
        )
    sketch.image(photo("dog").resize((224, 224)), [2, 7, 23, 28], zorder=1)
    sketch.grid(2, 7, 21, grid.S, "white")
    sketch.rectangle([8, 19, 11, 22], ORANGE, 0.8, zorder=3)
    sketch.text(14, 30.5, "{} rows × {} columns × {}".format(*grid.shape))
    sketch.arrow((11, 20.5), (31, 20.5), colour=ORANGE)

    sketch.text(65, 7, "one cell: tensor[4, 2]", size=14, weight="bold")
    names = ["x", "y", "√w", "√h", "conf."] * grid.B + ["plane", "bike", "…", "TV"]
    positions = [*map(str, range(5 * grid.B + 2)), "…", str(grid.shape[-1] - 1)]
    for k, (name, position) in enumerate(zip(names, positions, strict=True)):
        sketch.block(34 + 4.8 * k, 20.5, 4.8, 6, name, (BLUE, PURPLE, GREEN)[k // 5], size=11)
        sketch.text(34 + 4.8 * k, 25.5, position, "#555555", size=10)
    sketch.text(43.6, 14.5, "box predictor 0", BLUE, weight="bold")
    sketch.text(67.6, 14.5, "box predictor 1", PURPLE, weight="bold")
    sketch.text(89.2, 13.5, f"{grid.C} class\nprobabilities", GREEN, weight="bold")
    return sketch


@described
def equation_3() -> Sketch:
    """The five terms of the loss, each in the colour of its training curve. Centre, size and object apply to the
    responsible predictor, no-object to all other predictors, and classes to each cell that holds an object.
    """
    responsible = r"\sum_{i,j} \mathbb{1}_{ij}^\mathrm{obj}"
    weighted = r"\lambda_\mathrm{coord}" + responsible
    terms = {
        "centre": weighted + r"[(x_i - \hat{x}_{ij})^2 + (y_i - \hat{y}_{ij})^2]",
        "size": weighted + r"[(\sqrt{w_i} - \sqrt{\hat{w}_{ij}})^2 + (\sqrt{h_i} - \sqrt{\hat{h}_{ij}})^2]",
        "object": responsible + r"(\mathrm{IoU}_{ij} - \hat{C}_{ij})^2",
        "no_object": r"\lambda_\mathrm{noobj} \sum_{i,j} \mathbb{1}_{ij}^\mathrm{noobj} (0 - \hat{C}_{ij})^2",
        "classes": r"\sum_i \mathbb{1}_i^\mathrm{obj} \sum_c (p_i(c) - \hat{p}_i(c))^2",
    }
    applies_to = ["the responsible predictor"] * 3 + ["every other predictor", "each cell with an object"]
    sketch = Sketch(42)
    for k, (name, formula) in enumerate(terms.items()):
        y = 5 + 8 * k
        sketch.rectangle([8, y - 3.6, 99, y + 3.6], TERMS[name], 0.2)
        sketch.text(4, y, "+" if k else "$L =$", size=16)
        sketch.text(10, y, f"${formula}$", size=15, ha="left")
        sketch.text(97, y - 1.4, name.replace("_", " "), ha="right", weight="bold")
        sketch.text(97, y + 1.5, applies_to[k], ha="right")
    return sketch

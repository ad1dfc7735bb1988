"""Diagrams of what is done with boxes: IoU, responsibility, NMS and the precision-recall curve."""

import torch

from ...boxes import area, intersection, iou
from ...metrics import average_precision, envelope, precision_recall
from ...plots.charts import BLUE, GREEN, GREY, ORANGE, RED
from .sketch import DARK_ORANGE, PURPLE, Sketch, described


def _placed(box: torch.Tensor, x: float, y: float, scale: float) -> list[float]:
    return (scale * box + torch.tensor([x, y, x, y])).tolist()


@described
def intersection_over_union() -> Sketch:
    """Two boxes of 4 by 4 overlap in a rectangle of 2 by 3. The intersection is 6 and the union 26, so the IoU is
    0.23.
    """
    a, b = torch.tensor([[0.0, 0, 4, 4], [2, 1, 6, 5]])
    both = intersection(a, b)
    sketch = Sketch(26)
    for x in (4, 39):
        sketch.rectangle(_placed(a, x, 2, 3.6), BLUE, zorder=3)
        sketch.rectangle(_placed(b, x, 2, 3.6), ORANGE, zorder=3)
        sketch.text(x + 2.5, 4.5, "a", BLUE, 15, weight="bold")
        sketch.text(x + 19.3, 17.8, "b", DARK_ORANGE, 15, weight="bold")
    shaded = {"facecolor": "#c4e8de", "linewidth": 0}
    sketch.rectangle(_placed(torch.cat([b[:2], a[2:]]), 4, 2, 3.6), GREEN, 1, **shaded)
    for box in (a, b):
        sketch.rectangle(_placed(box, 39, 2, 3.6), GREEN, 1, **shaded)
    sketch.text(15, 23, f"intersection: {both:g}", size=14)
    sketch.text(50, 23, f"union: {area(a):g} + {area(b):g} − {both:g} = {area(a) + area(b) - both:g}", size=14)
    sketch.text(32, 11, "÷", size=26)
    sketch.text(81, 11, f"=   IoU {iou(a, b):.2f}", size=24)
    return sketch


@described
def responsible_predictor() -> Sketch:
    """One cell holds the centre of a tall object, and predicts a tall box and a wide one. The tall one has the higher
    IoU and is responsible, so it learns the box. The other only learns a confidence of 0.
    """
    truth, *guesses = torch.tensor([[2.3, 1.2, 4.7, 6.0], [2.6, 1.7, 4.5, 5.2], [1.1, 2.7, 5.7, 4.2]])
    sketch = Sketch(32)
    sketch.grid(2, 2, 28, 7, "#cccccc")
    sketch.rectangle([14, 14, 18, 18], ORANGE, 0.4, linewidth=0)
    sketch.rectangle(_placed(truth, 2, 2, 4), GREEN, linewidth=3, zorder=3)
    x, y, _, _ = _placed((truth + truth.roll(2)) / 2, 2, 2, 4)
    sketch.dot(x, y, GREEN)
    sketch.text(16, 5, "ground truth", GREEN, weight="bold")
    best = max(iou(truth, each) for each in guesses)
    for k, (guess, colour) in enumerate(zip(guesses, (BLUE, PURPLE), strict=True)):
        overlap = iou(truth, guess)
        fate = f"responsible: learns x, y, √w and √h,\nand a confidence of {overlap:.2f}"
        fate = fate if overlap == best else "not responsible: learns only\na confidence of 0"
        sketch.rectangle(_placed(guess, 2, 2, 4), colour, linestyle="--", zorder=3)
        sketch.block(44, 8 + 10 * k, 18, 8, f"predictor {k}\nIoU {overlap:.2f}", colour)
        sketch.arrow((53, 8 + 10 * k), (58, 8 + 10 * k))
        sketch.text(60, 8 + 10 * k, fate, ha="left", size=13)
    sketch.block(44, 27, 18, 6, "the cell", ORANGE)
    sketch.arrow((53, 27), (58, 27))
    sketch.text(60, 27, "learns the class", ha="left", size=13)
    return sketch


@described
def nms_steps() -> Sketch:
    """Three boxes in a row score 0.9, 0.7 and 0.5. A is kept and suppresses B, whose IoU with it is 0.54. C is kept,
    because its IoU with A is only 0.25 and B is gone.
    """
    boxes = torch.tensor([[0.0, 0, 10, 10], [3, 0, 13, 10], [6, 0, 16, 10]])
    overlaps = iou(boxes[0], boxes)
    panels: dict[str, tuple[list[str], str]] = {
        "Sort by score": ([GREY] * 3, "the IoU limit is 0.4"),
        "Keep A, the best": (
            [GREEN, RED, GREY],
            f"IoU with B is {overlaps[1]:.2f}: drop B\nwith C, {overlaps[2]:.2f}: C waits",
        ),
        "Keep C, the best left": ([GREEN, "", GREEN], "B is gone, and suppresses nothing"),
    }
    sketch = Sketch(30)
    for number, (title, (colours, note)) in enumerate(panels.items()):
        x = 5 + 33 * number
        sketch.text(x + 12, 2.5, f"{number + 1}. {title}", size=13, weight="bold")
        sketch.text(x + 12, 26.5, note)
        for k, (colour, name) in enumerate(zip(colours, ("A 0.9", "B 0.7", "C 0.5"), strict=True)):
            if colour:
                corners = _placed(boxes[k], x, 7.5 + 0.3 * k, 1.5)
                sketch.rectangle(corners, colour, 0.1, linestyle="--" if colour == RED else "-")
                sketch.text(x + 2.8 + 6 * k, 6, name, colour, weight="bold")
    return sketch


@described
def precision_recall_curve() -> Sketch:
    """A ranked list of six detections for four objects: true, false, true, true, false, false. Beside it, each row is
    a point of precision against recall. The envelope over the points is a staircase, and the area under it is the AP.
    """
    hits = torch.tensor([1, 0, 1, 1, 0, 0]).bool()
    precision, recall = precision_recall(hits, 4)
    sketch = Sketch(36)
    columns = {"rank": 4, "verdict": 16, "precision": 31, "recall": 42}
    for title, x in columns.items():
        sketch.text(x, 4, title, weight="bold")
    axes = sketch.figure.add_axes((0.57, 0.16, 0.41, 0.78), xlim=(0, 1), ylim=(0, 1.1))
    for k, is_true in enumerate(hits.tolist()):
        colour = GREEN if is_true else RED
        row = [k + 1, "true positive" if is_true else "false positive", f"{precision[k]:.2f}", f"{recall[k]:.2f}"]
        for x, cell in zip(columns.values(), row, strict=True):
            sketch.text(x, 8.5 + 4 * k, str(cell), colour)
        axes.plot(recall[k], precision[k], "o" if is_true else "X", color=colour, markersize=9, zorder=3)
        axes.annotate(str(k + 1), (float(recall[k]), float(precision[k])), (8, -2), textcoords="offset points")
    sketch.text(24, 33.5, "There are four objects. One is never found.")
    heights = envelope(precision).tolist()
    axes.plot(recall, precision, color=GREY, linewidth=1)
    axes.fill_between([0, *recall.tolist()], [heights[0], *heights], step="pre", color=BLUE, alpha=0.2)
    axes.text(
        0.37, 0.2, f"area under the envelope:\nAP = {average_precision(hits, 4, 'area'):.3f}", ha="center", size=12
    )
    axes.set_xlabel("recall", size=12)
    axes.set_ylabel("precision", size=12)
    return sketch

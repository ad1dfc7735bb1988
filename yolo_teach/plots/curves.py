"""Pairs of charts: a run's loss terms and validation score, and each class's precision and miss rate."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from ..metrics import Ranking, average_precision, precision_recall
from .charts import add_legend, to_image

TERMS = {"centre": "#0072b2", "size": "#56b4e9", "object": "#009e73", "no_object": "#e69f00", "classes": "#cc79a7"}
TERMS |= {"objectness": "#009e73", "proposal_box": "#0072b2", "final_box": "#56b4e9"}  # of the two-stage detector
TERMS |= {"box": "#0072b2"}  # of YOLOv4
SCORES = {"mAP": "mAP (11-point), %", "accuracy": "accuracy, %", "similarity": "similarity to the teacher, %"}
NOT_TERMS = ("epoch", "loss", "dropped_boxes", "learning_rate", "seconds")


def draw_curves(history: list[dict[str, Any]]) -> Image.Image:
    """`history` is what `train` returns, and what it passes to `on_epoch`."""
    figure = Figure(figsize=(10, 3.6), dpi=96, layout="constrained")
    score = next(name for name in SCORES if name in history[0])
    epochs, values = _series(history, score)
    losses = figure.add_subplot(1, 2 if values else 1, 1)  # a run may have no validation set
    for term in (name for name in history[0] if name not in (*SCORES, *NOT_TERMS)):
        losses.plot(*_series(history, term), ".-", color=TERMS.get(term), label=term.replace("_", " "))
    losses.set(title="Loss terms in training", ylabel="loss", yscale="log")
    losses.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    if values:
        scores = figure.add_subplot(1, 2, 2, sharex=losses)
        scores.plot(epochs, [100 * value for value in values], ".-", color="black", clip_on=False, in_layout=False)
        scores.set(title=f"Validation set: {100 * values[-1]:.1f}", ylabel=SCORES[score], ylim=(0, 100))
    for axes in figure.axes:
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    return to_image(figure)


def draw_rankings(ranked: dict[str, Ranking]) -> Image.Image:
    """`ranked` is what `metrics.rankings` returns."""
    figure = Figure(figsize=(10, 3.6), dpi=140, layout="constrained")
    left, right = figure.subplots(1, 2)
    names = []
    for number, (name, each) in enumerate(ranked.items()):
        precision, recall = precision_recall(each.hits, each.objects)
        style = ("-", "--", ":")[number // 10 % 3]  # the colours repeat after ten
        left.plot(recall, precision, style)
        right.plot((~each.hits).cumsum(0) / len(each.objects_each), 1 - recall, style)
        names.append(f"{name:.24}: {100 * average_precision(each.hits, each.objects):.0f}")
    left.set(title="Precision and recall", xlabel="recall", ylabel="precision", xlim=(0, 1.02))
    right.set(title="Miss rate", xlabel="false positives per image", ylabel="miss rate", xlim=(0.005, 5), xscale="log")
    add_legend(figure, left.get_lines(), names, "AP (11-point)")
    for axes in (left, right):
        axes.set_ylim(0, 1.02)
        axes.grid(alpha=0.3)
    return to_image(figure)


def _series(history: list[dict[str, Any]], name: str) -> tuple[list[int], list[float]]:
    rows = [row for row in history if row[name] is not None]
    return [row["epoch"] for row in rows], [row[name] for row in rows]

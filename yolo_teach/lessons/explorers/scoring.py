"""The widgets of lesson 08."""

from collections.abc import Sequence
from statistics import fmean

import torch
from PIL import Image

from ...boxes import Detections, Truth, iou
from ...families.output import Output
from ...metrics import (
    FALSE_POSITIVE,
    IGNORED,
    TRUE_POSITIVE,
    Method,
    Ranking,
    average_precision,
    envelope,
    match,
    precision_recall,
    rankings,
)
from ...plots import fit
from ...plots.charts import BLUE, GREY, ORANGE, chart, to_image
from ..widgets import choice, explore, slider
from .common import BAD, OTHER, TRUE, canvas_on, facts, mark


def matching(image: Image.Image, output: Output, truth: Truth) -> None:
    """A real detector's boxes, judged against the ground truth."""
    small, colours = fit(image), {TRUE_POSITIVE: TRUE, FALSE_POSITIVE: BAD, IGNORED: OTHER}

    def draw(min_iou: float, threshold: float, max_iou: float) -> tuple[Image.Image, str]:
        found, canvas, rows = output.detections(threshold, max_iou)[:12], canvas_on(small, output.size), []
        verdicts = match(found, truth, min_iou).tolist()
        fits = (iou(found.boxes[:, None], truth.boxes) * (found.labels[:, None] == truth.labels)).amax(dim=1)
        for box, difficult in zip(truth.boxes, truth.difficult, strict=True):
            mark(canvas, box, "difficult" if difficult else "", "white", 1.5)
        for k in reversed(range(len(found))):  # so that the best lie on top
            mark(canvas, found.boxes[k], f"{k}", colours[verdicts[k]], 2.5)
        for k, verdict in enumerate(verdicts):
            why = "false: a duplicate" if fits[k] >= min_iou else "false: too little overlap"
            why = why if found.labels[k] in truth.labels else f"false: no {found.names[k]} here"
            word = {TRUE_POSITIVE: "<b>true positive</b>", FALSE_POSITIVE: why, IGNORED: "ignored: difficult"}[verdict]
            rows.append([f"{k} {found.names[k]}", f"{found.scores[k]:.2f}", f"{fits[k]:.2f}", word])
        objects = int((~truth.difficult).sum())
        note = f"White boxes are the ground truth. Found: {verdicts.count(TRUE_POSITIVE)} of {objects} objects."
        return canvas.image, facts(*rows, header=["", "score", "IoU", "verdict"], note=note)

    explore(
        draw,
        min_iou=slider("IoU needed", 0.5, 0.05, 0.95, 0.05),
        threshold=slider("threshold", 0.05, 0, 1, 0.01),
        max_iou=slider("NMS limit", 0.5, 0, 1, 0.05),
    )


def curve(ranking: Ranking, name: str) -> None:
    """One class's precision and recall, the point that a threshold picks, and what each method measures."""
    precision, recall = precision_recall(ranking.hits, ranking.objects)
    best = envelope(precision)
    corners = ranking.hits | torch.cat([ranking.hits[1:], torch.ones(1).bool()])  # between them the line is straight

    def draw(method: Method, threshold: float) -> tuple[Image.Image, str]:
        axes = chart(title=name, xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.03))
        axes.plot(recall[corners], precision[corners], color=GREY, linewidth=1, label="after each detection")
        steps = [0, *recall[corners].tolist()], [*best[:1].tolist(), *best[corners].tolist()]
        axes.step(*steps, color=BLUE, alpha=0.6, label="envelope")
        axes.fill_between(*steps, step="pre", color=BLUE, alpha=0.3 * (method == "area"))
        if method == "11-point":
            levels = torch.arange(11).double() / 10
            heights = torch.cat([best, torch.zeros(1)])[torch.searchsorted(recall, levels)]
            axes.plot(levels, heights, "o", color=BLUE, clip_on=False)
        kept = int((ranking.scores > threshold).sum())
        found = int(ranking.hits[:kept].sum())
        axes.plot(
            found / ranking.objects,
            found / kept if kept else 1,
            "*",
            color=ORANGE,
            markersize=16,
            label="this threshold",
        )
        axes.legend(loc="lower left")
        return (
            to_image(axes.figure),
            facts(
                ["precision at this threshold", f"{found} / {kept} = {found / kept:.2f}" if kept else "no detections"],
                ["recall at this threshold", f"{found} / {ranking.objects} = {found / ranking.objects:.2f}"],
                [
                    f"<b>AP, {method}</b>",
                    f"<b>{100 * average_precision(ranking.hits, ranking.objects, method):.1f}</b>",
                ],
                [
                    "if boxes below it were thrown away",
                    f"{100 * average_precision(ranking.hits[:kept], ranking.objects, method):.1f}",
                ],
            ),
        )

    explore(draw, method=choice(["11-point", "area"]), threshold=slider("threshold", 0.2, 0, 1, 0.01))


def strictness(detections: dict[str, Sequence[Detections]], truths: Sequence[Truth]) -> None:
    """The same detections under a stricter and stricter judge. All the thresholds are worked out first."""
    levels = [10 * k for k in range(1, 10)]
    scores = {
        name: [
            100
            * fmean(average_precision(each.hits, each.objects) for each in rankings(found, truths, k / 100).values())
            for k in levels
        ]
        for name, found in detections.items()
    }

    def draw(needed: float) -> tuple[Image.Image, str]:
        axes = chart(
            title="The same boxes, judged nine ways",
            xlabel="IoU needed for a true positive",
            ylabel="mAP (11-point), %",
            ylim=(0, 103),
        )
        for (name, values), colour in zip(scores.items(), (BLUE, ORANGE, GREY), strict=False):
            axes.plot([k / 100 for k in levels], values, ".-", color=colour, label=name)
        axes.axvline(needed, color="black", linestyle=":")
        axes.legend(loc="lower left")
        rows = [[name, f"<b>{values[round(10 * needed) - 1]:.1f}</b>"] for name, values in scores.items()]
        return to_image(axes.figure), facts(*rows, header=["", f"mAP at IoU {needed:.1f}"])

    explore(draw, needed=slider("IoU needed", 0.5, 0.1, 0.9, 0.1))

"""The widgets of lesson 15."""

import math
from collections.abc import Mapping

import torch
from PIL import Image
from torch import Tensor

from ...boxes import iou
from ...grid import cell_centres
from ...plots.charts import BLUE, GREY, ORANGE, chart, to_image
from ..exercises.today import focal_loss
from ..widgets import choice, explore, slider
from .common import GUESS, TRUE, canvas_on, facts, mark

NEGATIVES, POSITIVES = 10_000, 3


def focal_weights() -> None:
    """Three objects among ten thousand easy background scores. Whose loss is the larger?"""

    def cost(right: float, gamma: float) -> float:
        """Of one score that gives the right answer this probability."""
        return float(focal_loss(torch.tensor(right).logit(), torch.tensor(1.0), gamma))

    def draw(gamma: float, background: float) -> tuple[Image.Image, str]:
        axes = chart(title="What one score costs", xlabel="probability of the right answer", ylabel="loss", ylim=(0, 3))
        rights = torch.linspace(0.03, 0.99, 40).tolist()
        axes.plot(rights, [cost(each, 0) for each in rights], "--", color=GREY, label="cross-entropy")
        axes.plot(rights, [cost(each, gamma) for each in rights], color="black", label="focal loss")
        on_object, on_background = cost(0.3, gamma), cost(1 - background, gamma)
        axes.plot(0.3, on_object, "o", color=ORANGE, label="an object")
        axes.plot(1 - background, on_background, "o", color=BLUE, label="background", clip_on=False)
        axes.legend()
        objects, empty = POSITIVES * on_object, NEGATIVES * on_background
        return to_image(axes.figure), facts(
            [f"{POSITIVES} objects that score 0.30", f"{objects:.2f}"],
            [f"{NEGATIVES:,} background scores of {background:.2f}", f"{empty:.2f}"],
            ["background's part of the loss", f"<b>{empty / (objects + empty):.0%}</b>"],
        )

    explore(draw, gamma=slider("γ", 0.0, 0, 4, 0.5), background=slider("background", 0.02, 0.01, 0.2, 0.01))


def positives(image: Image.Image, unit_truth: Tensor, unit_boxes: Tensor, claims: Mapping[str, Tensor]) -> None:
    """The cells that each rule's claims [K, S·S] give to an object [K, 4], and the boxes [S·S, 4] that they predict."""
    S = math.isqrt(len(unit_boxes))

    def draw(rule: str, number: int) -> tuple[Image.Image, str]:
        cells = claims[rule][number] > 0
        canvas = canvas_on(image)
        for box in unit_boxes[cells]:
            mark(canvas, box.clamp(0, 1), "", GUESS, 1)
        mark(canvas, unit_truth[number], "ground truth", TRUE)
        for point in cell_centres(S)[cells]:
            canvas.dot(point.tolist(), GUESS)
        overlaps = iou(unit_boxes[cells], unit_truth[number])
        return canvas.image, facts(
            ["positive cells", str(len(overlaps))],
            ["mean IoU of their boxes", f"<b>{overlaps.mean().nan_to_num():.2f}</b>"],
            note="A dot is a cell that learns from this object. A thin box is what such a cell predicts now.",
        )

    explore(draw, rule=choice(list(claims)), number=slider("object", 0, 0, len(unit_truth) - 1))

"""The widgets of lesson 02."""

from PIL import Image

from ...boxes import Truth, iou
from ...families.two_stage import Regions
from ...plots.canvas import class_colour
from ..exercises.stages import window_boxes
from ..widgets import choice, explore, slider
from .common import GUESS, OTHER, TRUE, canvas_on, facts, mark


def windows(image: Image.Image, truth: Truth, classes: tuple[str, ...]) -> None:
    """How many square windows there are, and how well the best of them fits each object."""

    def draw(side: int, stride: int) -> tuple[Image.Image, str]:
        boxes, canvas = window_boxes(*image.size, side, stride), canvas_on(image, image.size, 0.4)
        for box in boxes[:: 1 + len(boxes) // 600].tolist():
            canvas.outline(box, "white", 0.5, 0.15)
        fits, best = iou(boxes[:, None], truth.boxes).max(dim=0)
        rows = [["windows, each a run of the classifier", f"<b>{len(boxes):,}</b>"]]
        for label, value, row in zip(truth.labels.tolist(), fits, best, strict=True):
            mark(canvas, boxes[row], f"{classes[label]}: IoU {value:.2f}", class_colour(label, classes))
            rows.append([f"best IoU with the {classes[label]}", f"{value:.2f}"])
        return canvas.image, facts(
            *rows, note="No classifier runs here: these are the best windows that it could pick."
        )

    explore(draw, side=slider("window side", 256, 64, min(image.size), 16), stride=slider("stride", 64, 8, 128, 8))


def proposals(image: Image.Image, regions: Regions, truth: Truth) -> None:
    """A real two-stage detector's first proposals, and what its second stage makes of one."""
    boxes = regions.proposals

    def draw(view: str, rank: int) -> tuple[Image.Image, str]:
        canvas = canvas_on(image, regions.size)
        if view == "All so far":
            for box in boxes[: rank - 1]:
                mark(canvas, box, "", "white", 1.2)
            fits = iou(boxes[:rank, None], truth.boxes).amax(dim=0).tolist()
            for box in truth.boxes:
                mark(canvas, box, "", TRUE)
            mark(canvas, boxes[rank - 1], f"proposal {rank}", GUESS)
            rows = [
                [regions.classes[label], f"{fit:.2f}"] for label, fit in zip(truth.labels.tolist(), fits, strict=True)
            ]
            return canvas.image, facts(*rows, header=["object (green)", f"best IoU among {rank}"])
        own = Regions(regions.tensor[rank - 1 : rank], regions.classes, regions.size).candidates(0)
        own = own[own.scores.argsort(descending=True)[:3]]
        mark(canvas, boxes[rank - 1], f"proposal {rank}", GUESS)
        if len(own):
            mark(canvas, own.boxes[0], f"corrected, as {own.names[0]}", OTHER)
        rows = [[name, f"{score:.2f}"] for name, score in zip(own.names, own.scores.tolist(), strict=True)]
        background = ["background", f"{1 - regions.tensor[rank - 1, 1:, 4].sum():z.2f}"]
        return canvas.image, facts(*rows, background, header=[f"The second stage on proposal {rank}", "probability"])

    explore(
        draw,
        view=choice(["All so far", "One, and its correction"]),
        rank=slider("proposal", min(12, len(boxes)), 1, len(boxes)),
    )

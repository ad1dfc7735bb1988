"""The widgets of lesson 04."""

import torch
from PIL import Image

from ...boxes import Detections, iou, unit_to_pixels, xyxy_to_cxcywh
from ...grid import Grid
from ...plots import fit
from ..widgets import explore, slider
from .common import BAD, GUESS, TRUE, canvas_on, facts, mark, numbers


def four_numbers(image: Image.Image) -> None:
    """Set the outputs of the box in row 4, column 2, and see it decoded."""
    small = fit(image)

    def draw(**outputs: float) -> tuple[Image.Image, str]:
        box = Grid().unit_boxes(torch.tensor(list(outputs.values())).expand(7, 7, 1, 4))[4, 2, 0]
        canvas, (centre, size) = canvas_on(small), xyxy_to_cxcywh(box).chunk(2)
        canvas.grid(7, numbered=True)
        canvas.fill(canvas.cell(7, 4, 2), "white", 0.4)
        mark(canvas, box, "", GUESS)
        canvas.dot(centre.tolist(), GUESS)
        return canvas.image, facts(
            [f"centre = (2 + {outputs['x']:.2f}) / 7, (4 + {outputs['y']:.2f}) / 7", numbers(centre)],
            [f"size = ({outputs['root_w']:.2f})², ({outputs['root_h']:.2f})²", numbers(size)],
            ["normalised box", numbers(box)],
            ["in pixels", numbers(unit_to_pixels(box, image.size), 0)],
        )

    explore(
        draw,
        x=slider("x", 0.5, -0.5, 1.5, 0.05),
        y=slider("y", 0.5, -0.5, 1.5, 0.05),
        root_w=slider("√w", 0.5, -0.5, 1.2, 0.05),
        root_h=slider("√h", 0.75, -0.5, 1.2, 0.05),
    )


def nms_rounds(image: Image.Image, candidates: Detections) -> None:
    """NMS on the ten best of one class's candidates, a round at a time."""
    small, found = fit(image), candidates[candidates.scores.argsort(descending=True)[:10]]
    overlaps = iou(found.boxes[:, None], found.boxes)

    def draw(rounds: int, max_iou: float) -> tuple[Image.Image, str]:
        waiting, fates, latest = list(range(len(found))), dict.fromkeys(range(len(found)), "waiting"), []
        for _ in range(rounds):
            if waiting:
                best = waiting.pop(0)
                latest = [k for k in waiting if overlaps[best, k] > max_iou]
                waiting = [k for k in waiting if k not in latest]
                fates |= {best: "<b>kept</b>"} | {
                    k: f"dropped: IoU {overlaps[best, k]:.2f} with box {best}" for k in latest
                }
        canvas = canvas_on(small, image.size)
        for k, fate in fates.items():
            if k in waiting or k in latest:
                mark(canvas, found.boxes[k], "", BAD if k in latest else "white", 1.5)
                x1, _, x2, y2 = found.boxes[k].tolist()
                canvas.write([x1 + (x2 - x1) * (k + 0.5) / 10, y2], str(k))  # each at a place of its own
            elif "kept" in fate:
                mark(canvas, found.boxes[k], f"{k} kept", TRUE, 4)
        rows = [[f"box {k}", f"{found.scores[k]:.2f}", fate] for k, fate in fates.items()]
        note = "These are the ten best candidates. White boxes wait, and pink ones went in this round."
        note += "" if waiting else " <b>None is left: NMS is done.</b>"
        return canvas.image, facts(*rows, header=["", "score", ""], note=note)

    explore(draw, rounds=slider("round", 1, 0, len(found)), max_iou=slider("IoU limit", 0.4, 0, 1, 0.05))

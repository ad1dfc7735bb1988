"""The widgets of lesson 11."""

from dataclasses import replace

import torch
from PIL import Image

from ...boxes import cxcywh_to_xyxy, iou, pixels_to_unit, xyxy_to_cxcywh
from ...data.check import lost_to_grid
from ...data.dataset import Dataset
from ...data.images import read_picture
from ...plots import draw_truth
from ..material import labelled_photo
from ..widgets import choice, explore, slider
from .common import BAD, TRUE, canvas_on, facts, mark, numbers


def misreading() -> None:
    """One row of a label file, read by the right convention and by three wrong ones."""
    image, truth = labelled_photo("dog")
    (width, height), true = image.size, pixels_to_unit(truth.boxes[0], image.size)
    row = xyxy_to_cxcywh(true)
    readings = {
        "centre and size": cxcywh_to_xyxy(row),
        "corner and size": row.view(2, 2).cumsum(dim=0).flatten(),
        "y before x": cxcywh_to_xyxy(row[[1, 0, 3, 2]]),
        "sides swapped": cxcywh_to_xyxy(row) * torch.tensor([height / width, width / height] * 2),
    }

    def draw(reading: str) -> tuple[Image.Image, str]:
        canvas, box = canvas_on(image), readings[reading]
        mark(canvas, true, "the dog", TRUE)
        mark(canvas, box.clamp(0, 1), "as read", BAD, 2)
        return canvas.image, facts(
            ["the row", numbers(row)],
            ["corners, as read", numbers(box)],
            ["IoU with the dog", f"<b>{iou(box.clamp(0, 1), true):.2f}</b>"],
            note="No reading raises an error, and a network would train on any of them.",
        )

    explore(draw, reading=choice(list(readings)))


def browse(dataset: Dataset) -> None:
    """The images from the emptiest to the most crowded, under a grid."""
    samples = sorted(dataset, key=lambda sample: len(sample.truth))
    boxes = sum(len(sample.truth) for sample in samples)

    def draw(place: int, S: int) -> tuple[Image.Image, str]:
        sample = samples[place * (len(samples) - 1) // 100]
        unnamed = replace(sample.truth, difficult=torch.ones(len(sample.truth), dtype=torch.bool))  # thin lines only
        lost = lost_to_grid(dataset, S)
        return draw_truth(read_picture(sample.path), unnamed, dataset.classes, 560, S), facts(
            ["objects here", str(len(sample.truth))],
            ["lost here", f"<b>{lost_to_grid(replace(dataset, samples=(sample,)), S)}</b>"],
            ["lost in the whole set", f"<b>{lost / boxes:.1%}</b>, or {lost:,} of {boxes:,}"],
            note="A dot is an object's centre. Of the dots in one cell, YOLOv1 can learn only one.",
        )

    explore(draw, place=slider("crowded, %", 95, 0, 100), S=slider("S", 7, 1, 28))

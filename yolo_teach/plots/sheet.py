"""A contact sheet: the quickest way to see whether a data set's boxes lie on its objects."""

import math
import random

from PIL import Image

from ..data.dataset import Dataset
from ..data.images import read_picture
from .canvas import Canvas, class_colour

TILE = 256


def draw_sheet(dataset: Dataset, count: int = 24, columns: int = 6) -> Image.Image:
    """Random images with their boxes and file names. Every class is among them, as far as there is room."""
    samples = random.Random(0).sample(dataset.samples, len(dataset))
    firsts = {label: sample for sample in reversed(samples) for label in sample.truth.labels.tolist()}
    chosen = list(dict.fromkeys([*firsts.values(), *samples[:count]]))[:count]
    columns = min(columns, len(chosen))
    sheet = Image.new("RGB", (columns * TILE, math.ceil(len(chosen) / columns) * TILE), "#222222")
    for number, sample in enumerate(chosen):
        canvas = Canvas(read_picture(sample.path), sample.size, TILE - 6, text_scale=2)
        rows = sample.truth.rows()
        for box, label, _ in rows:
            canvas.outline(box, class_colour(label, dataset.classes), 2.5)
        for label, box in {label: box for box, label, _ in rows}.items():  # one name for each class
            canvas.label(box, dataset.classes[label], class_colour(label, dataset.classes))
        canvas.write([0, sample.size[1]], f" {sample.path.name[:30]}", anchor="ld")
        row, column = divmod(number, columns)
        width, height = canvas.image.size
        sheet.paste(canvas.image, (TILE * column + (TILE - width) // 2, TILE * row + (TILE - height) // 2))
    return sheet

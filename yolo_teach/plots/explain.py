"""One cell, and the loss of one marked object, for a detector of any family.

The first version of each function needs only what every `Output` has, so a new family is drawn with no code here.
YOLOv1 and the anchor-based versions have fuller views of their own.
"""

from functools import singledispatch
from html import escape
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from ..boxes import pixels_to_unit, pixels_to_window
from ..families.anchor_based import AnchorLook
from ..families.family import Family
from ..families.output import Cell, Output
from ..families.yolov1 import Look
from .anchors import anchor_cell_html, draw_anchor_cell, explain_anchor_loss
from .canvas import Canvas, class_colour, lattice, predictor_colour
from .tables import MAX_ROWS, bar_html, heading, swatch, table_html
from .yolov1 import cell_html, draw_cell, explain_loss

View = tuple[Image.Image, str]  # a drawing, and HTML


class Marked(NamedTuple):
    """An object that counts as the image's only one, and the weights of the loss."""

    box: Tensor  # [4] in pixels, with an area
    label: int
    lambda_coord: float
    lambda_noobj: float


@singledispatch
def explain_cell(output: Output, image: Image.Image, cell: Cell, threshold: float) -> View:
    canvas = Canvas(image, output.size, text_scale=1.5)
    canvas.light_up(lattice(output, cell.scale), cell.row, cell.column)
    html = heading(f"Row {cell.row}, column {cell.column} of {output.grids[cell.scale]}")
    for index, k in enumerate(output.predictors_of(cell).tolist()):
        box = output.all_boxes[k].tolist()
        confidence = float(output.predictions.confidences[k])
        canvas.outline(box, predictor_colour(index), 1.5 + 3 * confidence)
        canvas.label(box, f"confidence {confidence:.2f}", predictor_colour(index))
        row = [f"{swatch(predictor_colour(index))}box", *(f"{x:.0f}" for x in box), f"{confidence:.2f}"]
        html += table_html(["", "x1", "y1", "x2", "y2", "confidence"], [row])
        html += _classes_html(output, k, threshold)
    return canvas.image, f'<div class="cell-numbers" style="font-size:14px">{html}</div>'


def _classes_html(output: Output, k: int, threshold: float) -> str:
    classes = output.classes
    confidence = float(output.predictions.confidences[k])
    probabilities = output.predictions.class_probs[k].tolist()
    likeliest = sorted(range(len(classes)), key=lambda label: -probabilities[label])[:MAX_ROWS]
    best = likeliest[0]
    bars = [bar_html(classes[c], probabilities[c], class_colour(c, classes), c == best) for c in sorted(likeliest)]
    score = confidence * probabilities[best]
    verdict = "above" if score > threshold else "not above"
    return (
        heading("Class probabilities")
        + f'<div style="columns:2 175px;column-gap:20px;max-width:480px">{"".join(bars)}</div>'
        + heading(f"Score = confidence × probability of {escape(classes[best])}")
        + f"{confidence:.3f} × {probabilities[best]:.3f} = <b>{score:.2f}</b>, {verdict} {threshold:g}"
    )


@singledispatch
def explain_object(output: Output, image: Image.Image, family: Family, marked: Marked) -> View:
    unit_box = pixels_to_window(marked.box, output.window)
    targets, _ = family.encode([unit_box[None]], [torch.tensor([marked.label])])
    terms = family.loss(lambda same: same, output.tensor[None], targets, marked)
    canvas = Canvas(image, output.size, text_scale=1.2)
    canvas.grid(lattice(output, 0), opacity=0.25)
    canvas.outline(marked.box.tolist(), "white", 3)
    canvas.label(marked.box.tolist(), f"ground truth: {output.classes[marked.label]}", "white")
    rows = [[name.replace("_", " "), f"{term:.3f}"] for name, term in terms.items()]
    return canvas.image, (
        f"<p>{output.assignment}</p>{table_html(['term', 'loss'], rows)}<p><b>Total: {sum(terms.values()):.3f}</b></p>"
        "<small>The two λs belong to YOLOv1's loss. Objects that you have not marked count as background.</small>"
    )


@explain_cell.register
def _yolov1_cell(output: Look, image: Image.Image, cell: Cell, threshold: float) -> View:
    return draw_cell(image, output, cell.row, cell.column), cell_html(output, cell.row, cell.column, threshold)


@explain_object.register
def _yolov1_object(output: Look, image: Image.Image, family: Family, marked: Marked) -> View:
    unit_box = pixels_to_unit(marked.box, output.size)
    return explain_loss(image, output, unit_box, marked.label, marked.lambda_coord, marked.lambda_noobj)


@explain_cell.register
def _anchor_cell(output: AnchorLook, image: Image.Image, cell: Cell, threshold: float) -> View:
    return draw_anchor_cell(image, output, *cell), anchor_cell_html(output, *cell, threshold)


@explain_object.register
def _anchor_object(output: AnchorLook, image: Image.Image, family: Family, marked: Marked) -> View:
    return explain_anchor_loss(image, output, marked.box, marked.label)

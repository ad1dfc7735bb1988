"""The loss of one marked object, as an image and as the equation with its numbers put in."""

from html import escape

import torch
from PIL import Image
from torch import Tensor

from ..boxes import iou, unit_to_pixels
from ..families.look import Look
from ..loss import responsible_predictor, yolo_loss
from .canvas import Canvas, predictor_colour
from .tables import number, swatch, table_html


def explain_loss(
    image: Image.Image, look: Look, unit_box: Tensor, label: int, lambda_coord: float, lambda_noobj: float
) -> tuple[Image.Image, str]:
    """As if that box [4], which has an area, were the image's only object."""
    grid, target = look.grid, look.grid.encode([unit_box[None]], [torch.tensor([label])])[0]
    loss = yolo_loss(look.tensor[None], target, grid, lambda_coord, lambda_noobj)
    ((row, column),) = target[0, ..., 4].nonzero().tolist()
    boxes = look.decoded.unit_boxes[row, column]
    winner, overlaps = int(responsible_predictor(boxes, unit_box)), iou(boxes, unit_box).tolist()

    canvas, true = Canvas(image, look.size, text_scale=1.2), unit_to_pixels(unit_box, look.size).tolist()
    canvas.light_up(grid.S, row, column)
    canvas.outline(true, "white", 3)
    canvas.dot([(true[0] + true[2]) / 2, (true[1] + true[3]) / 2], "white")
    for b, box in enumerate(look.boxes[row, column].tolist()):
        canvas.outline(box, predictor_colour(b), 4 if b == winner else 1.5)
    canvas.label(true, f"truth: {look.classes[label]}", "white")

    coordinates, confidences, classes = grid.split(look.tensor)
    said, wanted = coordinates[row, column, winner].tolist(), target[0, row, column, :4].tolist()
    confidence, probability = float(confidences[row, column, winner]), float(classes[row, column, label])
    idle = float(confidences.square().sum()) - confidence**2
    wrong = float(classes[row, column].square().sum()) - probability**2
    side_by_side = table_html(
        ["", "x", "y", "√w", "√h", "confidence", escape(look.classes[label])],
        [
            ["target", *map(number, [*wanted, overlaps[winner], 1])],
            [f"{swatch(predictor_colour(winner))}box {winner}", *map(number, [*said, confidence, probability])],
        ],
    )
    fits = ", ".join(f"{swatch(predictor_colour(b))}box {b} has {fit:.2f}" for b, fit in enumerate(overlaps))
    errors = [_square(*pair) for pair in zip(wanted, said, strict=True)]
    sums = {
        "centre": f"{lambda_coord:g} × [{errors[0]} + {errors[1]}]",
        "size": f"{lambda_coord:g} × [{errors[2]} + {errors[3]}]",
        "object": _square(overlaps[winner], confidence),
        "no object": f"{lambda_noobj:g} × {idle:z.3f} " + _summed("confidence²", f"{grid.S**2 * grid.B - 1} boxes"),
        "classes": f"{_square(1, probability)} + {wrong:z.3f} " + _summed("p²", f"{grid.C - 1} classes"),
    }
    lines = "".join(
        f"<div style='margin:5px 0'><b>{name}</b><br>{formula} = <b>{term:.3f}</b></div>"
        for (name, formula), term in zip(sums.items(), loss, strict=True)
    )
    return canvas.image, (
        f"<div style='font-variant-numeric:tabular-nums'><p><b>Row {row}, column {column}</b> holds the centre, "
        f"and its <b>box {winner}</b> is responsible.<br>IoU with the truth: {fits}</p>"
        f"<div style='overflow-x:auto'>{side_by_side}</div>{lines}"
        f"<p><b>Total: {loss.total:.3f}</b></p><small>The confidence's target is that box's IoU. Objects that "
        "you have not marked count as background.</small></div>"
    )


def _square(target: float, output: float) -> str:
    return f"({number(target)} {'−' if output >= 0 else '+'} {number(abs(output))})²"


def _summed(what: str, over: str) -> str:
    return f"<small>(the sum of {what} over the other {over})</small>"

"""YOLOv1 up close: one cell with its numbers, and the loss of one marked object with its numbers put in."""

from html import escape

import torch
from PIL import Image
from torch import Tensor

from ..boxes import iou, unit_to_pixels, xyxy_to_cxcywh
from ..families.output import THRESHOLD, Cell
from ..families.yolov1 import Look
from ..loss import responsible_predictor, yolo_loss
from .canvas import Canvas, class_colour, predictor_colour
from .tables import MAX_ROWS, bar_html, heading, number, swatch, table_html


def draw_cell(image: Image.Image, look: Look, row: int, column: int) -> Image.Image:
    """One cell lit up, with each of its boxes and their centres. The text suits showing it at about half size."""
    look.check_cell(Cell(0, row, column))
    canvas = Canvas(image, look.size, text_scale=1.5)
    canvas.light_up(look.grid.S, row, column)
    canvas.outline(canvas.cell(look.grid.S, row, column), "white", 2)

    boxes = look.boxes[row, column].tolist()
    confidences = look.decoded.confidences[row, column].tolist()
    centres = xyxy_to_cxcywh(unit_to_pixels(look.decoded.unit_boxes[row, column], look.size))[:, :2].tolist()
    for index, (box, centre) in enumerate(zip(boxes, centres, strict=True)):
        canvas.outline(box, predictor_colour(index), 1.5 + 3 * confidences[index])
        canvas.dot(centre, predictor_colour(index))
    for index, box in enumerate(boxes):
        canvas.label(box, f"box {index}: {confidences[index]:.2f}", predictor_colour(index))
    return canvas.image


def cell_html(look: Look, row: int, column: int, threshold: float = THRESHOLD) -> str:
    """All the numbers of one cell as the network gave them, and the product that makes each box's score."""
    look.check_cell(Cell(0, row, column))
    grid = look.grid
    decoded = look.decoded
    coordinates, confidences, class_probs = (each[row, column] for each in grid.split(look.tensor))
    best = int(class_probs.argmax())
    probability = float(decoded.class_probs[row, column, best])

    boxes = []
    products = []
    for b in range(grid.B):
        name = swatch(predictor_colour(b)) + f"box {b}"
        boxes.append([name, *map(number, [*coordinates[b].tolist(), float(confidences[b])])])
        confidence = float(decoded.confidences[row, column, b])
        score = float(decoded.scores[row, column, b, best])
        verdict = f"above {threshold:g}" if score > threshold else f"not above {threshold:g}"
        products.append([name, f"{confidence:.2f} × {probability:.2f} = <b>{score:.2f}</b>", verdict])

    shown = sorted(class_probs.argsort(descending=True)[:MAX_ROWS].tolist())
    bars = "".join(
        bar_html(look.classes[c], float(class_probs[c]), class_colour(c, look.classes), c == best) for c in shown
    )
    classes = f"{grid.C} class probabilities" if grid.C <= MAX_ROWS else f"The top {MAX_ROWS} of {grid.C} classes"
    return (
        '<div class="cell-numbers" style="font-size:14px;line-height:1.4;font-variant-numeric:tabular-nums">'
        + heading(f"Row {row}, column {column}: {grid.shape[-1]} numbers")
        + table_html(["", "x", "y", "√w", "√h", "confidence"], boxes)
        + heading(f"{classes}, shared by its boxes")
        + f'<div style="columns:2 175px;column-gap:20px;max-width:480px">{bars}</div>'
        + heading(f"Score = confidence × probability of {escape(look.classes[best])}")
        + table_html([], products)
        + '<div style="opacity:.75;font-size:12px">Outputs can stray outside 0 to 1; the score clips them first.</div>'
        + "</div>"
    )


def explain_loss(
    image: Image.Image, look: Look, unit_box: Tensor, label: int, lambda_coord: float, lambda_noobj: float
) -> tuple[Image.Image, str]:
    """As if that box [4], which has an area, were the image's only object."""
    grid = look.grid
    target, _ = grid.encode([unit_box[None]], [torch.tensor([label])])
    loss = yolo_loss(look.tensor[None], target, grid, lambda_coord, lambda_noobj)
    ((row, column),) = target[0, ..., 4].nonzero().tolist()
    boxes = look.decoded.unit_boxes[row, column]
    winner = int(responsible_predictor(boxes, unit_box))
    overlaps = iou(boxes, unit_box).tolist()

    canvas = Canvas(image, look.size, text_scale=1.2)
    true = unit_to_pixels(unit_box, look.size).tolist()
    canvas.light_up(grid.S, row, column)
    canvas.outline(true, "white", 3)
    canvas.dot([(true[0] + true[2]) / 2, (true[1] + true[3]) / 2], "white")
    for b, box in enumerate(look.boxes[row, column].tolist()):
        canvas.outline(box, predictor_colour(b), 4 if b == winner else 1.5)
    canvas.label(true, f"ground truth: {look.classes[label]}", "white")

    coordinates, confidences, classes = grid.split(look.tensor)
    said = coordinates[row, column, winner].tolist()
    wanted = target[0, row, column, :4].tolist()
    confidence = float(confidences[row, column, winner])
    probability = float(classes[row, column, label])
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
        f"and its <b>box {winner}</b> is responsible.<br>IoU with the ground truth: {fits}</p>"
        f"<div style='overflow-x:auto'>{side_by_side}</div>{lines}"
        f"<p><b>Total: {loss.total:.3f}</b></p><small>The confidence's target is that box's IoU. Objects that "
        "you have not marked count as background.</small></div>"
    )


def _square(target: float, output: float) -> str:
    return f"({number(target)} {'−' if output >= 0 else '+'} {number(abs(output))})²"


def _summed(what: str, over: str) -> str:
    return f"<small>(the sum of {what} over the other {over})</small>"

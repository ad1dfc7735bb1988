"""A detector with anchors: its grids, one cell with its anchors and boxes, and that cell's numbers."""

from html import escape

import torch
from PIL import Image
from torch import Tensor

from ..anchor_loss import anchor_loss, is_ignored
from ..anchors import shape_iou
from ..boxes import cxcywh_to_xyxy, iou, pixels_to_window, window_to_pixels, xyxy_to_cxcywh
from ..families.anchor_based import AnchorLook
from ..families.output import THRESHOLD, Cell
from .canvas import Canvas, lattice, predictor_colour
from .tables import heading, number, swatch, table_html


def scale_names(look: AnchorLook) -> list[str]:
    return [str(grid) for grid in look.grids]


def draw_anchor_cell(image: Image.Image, look: AnchorLook, scale: int, row: int, column: int) -> Image.Image:
    """One cell lit up. Its anchors are dashed, and the box that each was moved and stretched to is solid."""
    look.check_cell(Cell(scale, row, column))
    canvas = Canvas(image, look.size, text_scale=1.5)
    predictors = look.anchors.of_cell(scale, row, column)
    canvas.light_up(lattice(look, scale), row, column)
    boxes = look.boxes(predictors).tolist()
    objectness = look.objectness[predictors].tolist()
    for index, anchor in enumerate(_anchor_boxes(look, predictors).tolist()):
        canvas.dashed(anchor, predictor_colour(index))
        canvas.outline(boxes[index], predictor_colour(index), 1 + 3 * objectness[index])
    best = objectness.index(max(objectness))
    canvas.label(
        boxes[best], f"anchor {look.anchors.scales[scale].mask[best]}: {objectness[best]:.2f}", predictor_colour(best)
    )
    return canvas.image


def anchor_cell_html(look: AnchorLook, scale: int, row: int, column: int, threshold: float = THRESHOLD) -> str:
    look.check_cell(Cell(scale, row, column))
    anchors = look.anchors
    predictors = anchors.of_cell(scale, row, column)
    t = look.tensor[predictors]
    sizes = xyxy_to_cxcywh(_anchor_boxes(look, predictors))[:, 2:]
    probabilities, labels = look.predictions.class_probs[predictors].max(dim=1)

    raw = []
    stretched = []
    products = []
    for k, anchor in enumerate(anchors.scales[scale].mask):
        name = swatch(predictor_colour(k)) + f"anchor {anchor}"
        objectness = float(look.objectness[predictors][k])
        score = float(look.scores(predictors)[k, labels[k]])
        factors = t[k, 2:4].clamp(-10, 20).exp()
        raw.append([name, *map(number, t[k, :5].tolist())])
        stretched.append([name, *(f"{a:.0f} × {f:.2f} = {a * f:.0f}" for a, f in zip(sizes[k], factors, strict=True))])
        product = f"{objectness:.2f} × {probabilities[k]:.2f} = <b>{score:.2f}</b>"
        products.append([name, escape(look.classes[labels[k]]), product, "shown" if score > threshold else "too low"])
    classes = "One softmax over" if anchors.version == 2 else "A sigmoid for each of"
    return (
        '<div class="cell-numbers" style="font-size:14px;line-height:1.4;font-variant-numeric:tabular-nums">'
        + heading(f"Row {row}, column {column} of {scale_names(look)[scale]}: {len(t)} anchors of {t.shape[1]} numbers")
        + table_html(["", "tx", "ty", "tw", "th", "objectness"], raw)
        + heading("Size = anchor (dashed) × exp(t), in pixels")
        + table_html(["", "width", "height"], stretched)
        + heading("Score = σ(objectness) × probability of the likeliest class")
        + table_html([], products)
        + f'<div style="opacity:.75;font-size:12px">{classes} the {anchors.C} classes, for every anchor.</div></div>'
    )


def explain_anchor_loss(image: Image.Image, look: AnchorLook, box: Tensor, label: int) -> tuple[Image.Image, str]:
    """As if that box [4], in pixels and with an area, were the image's only object."""
    anchors = look.anchors
    unit_box = pixels_to_window(box, look.window)
    targets, _ = anchors.encode([unit_box[None]], [torch.tensor([label])])
    fits = shape_iou(unit_box[2:] - unit_box[:2], torch.tensor(anchors.unit_sizes))
    canvas = Canvas(image, look.size, text_scale=1.2)
    owners = list(anchors.assign(unit_box[None]))
    said = f"Anchor {int(fits.argmax())} fits best, but no scale has it, so nothing answers for this object."
    if owners:
        scale, row, column = look.cells[owners[0]].tolist()
        predictor = torch.tensor(owners[:1])
        canvas.light_up(lattice(look, scale), row, column)
        canvas.dashed(_anchor_boxes(look, predictor)[0].tolist(), predictor_colour(0))
        canvas.outline(look.boxes(predictor)[0].tolist(), predictor_colour(0), 4)
        said = (
            f"<b>Anchor {int(fits.argmax())}</b> (dashed) is responsible, in row {row}, column {column} of "
            f"{scale_names(look)[scale]}. "
            f"Its box's IoU with the ground truth is {iou(look.boxes(predictor)[0], box):.2f}."
        )
    canvas.outline(box.tolist(), "white", 3)
    canvas.label(box.tolist(), f"ground truth: {look.classes[label]}", "white")

    terms = anchor_loss(look.tensor[None], targets, anchors)
    ignored = is_ignored(look.tensor[None], targets, anchors)[0]
    ignored[owners] = False
    rows = [[name.replace("_", " "), f"{term:.3f}"] for name, term in terms.items()]
    return canvas.image, (
        f"<p>IoU of the ground truth's shape with each anchor: {', '.join(f'{fit:.2f}' for fit in fits)}.</p>"
        f"<p>{said}</p>"
        f"<p>{int(ignored.sum())} other boxes overlap it by more than {anchors.ignore:g}, and are ignored.</p>"
        f"{table_html([f'YOLOv{anchors.version} term', 'loss'], rows)}<p><b>Total: {sum(terms.values()):.3f}</b></p>"
        "<small>The two λs belong to YOLOv1's loss. Objects that you have not marked count as background.</small>"
    )


def _anchor_boxes(look: AnchorLook, which: Tensor | slice) -> Tensor:
    cell, cells, anchor, _ = (each[which] for each in look.anchors.predictors)
    return window_to_pixels(cxcywh_to_xyxy(torch.cat([(cell + 0.5) / cells, anchor], dim=-1)), look.window)

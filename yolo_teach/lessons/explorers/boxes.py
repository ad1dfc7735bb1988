"""The widgets of lesson 01."""

from collections.abc import Callable

import torch
from PIL import Image, ImageStat
from torch import Tensor

from ...boxes import area, intersection, iou, pixels_to_unit, xyxy_to_cxcywh
from ...plots import fit
from ..material import labelled_photo
from ..widgets import explore, slider
from .common import GUESS, TRUE, box_at, canvas_on, facts, mark, numbers


def formats() -> None:
    """One box, written four ways, in an image that can be resized."""
    image, _ = labelled_photo("dog")

    def draw(x: float, y: float, width: float, height: float, scale: float) -> tuple[Image.Image, str]:
        size = round(image.width * scale), round(image.height * scale)
        box, canvas = box_at(x, y, width, height) * scale, canvas_on(image, size, 0.1)
        mark(canvas, box, "", GUESS)
        for point in (box[:2], box[2:], xyxy_to_cxcywh(box)[:2]):
            canvas.dot(point.tolist(), GUESS)
        return canvas.image, facts(
            ["corners (VOC, this library)", numbers(box, 0)],
            ["corner and size (COCO)", numbers(torch.cat([box[:2], box[2:] - box[:2]]), 0)],
            ["centre and size", numbers(xyxy_to_cxcywh(box), 0)],
            ["the same, as shares (YOLO)", numbers(xyxy_to_cxcywh(pixels_to_unit(box, size)))],
            note=f"The image is {size[0]} × {size[1]} pixels.",
        )

    explore(
        draw,
        x=slider("centre x", 220, 0, 768),
        y=slider("centre y", 382, 0, 576),
        width=slider("width", 186, 2, 768),
        height=slider("height", 320, 2, 576),
        scale=slider("resize image", 1, 0.25, 2, 0.25),
    )


def overlap() -> None:
    """Move a box against the dog's."""
    image, truth = labelled_photo("dog")
    true = truth.boxes[0]
    x, y, width, height = xyxy_to_cxcywh(true).tolist()

    def draw(right: float, down: float, scale: float) -> tuple[Image.Image, str]:
        box = box_at(x + right * width, y + down * height, scale * width, scale * height)
        canvas, shared = canvas_on(image, image.size), float(intersection(box, true))
        if shared:
            canvas.fill([*box[:2].maximum(true[:2]).tolist(), *box[2:].minimum(true[2:]).tolist()], "white", 0.45)
        mark(canvas, true, "ground truth", TRUE)
        mark(canvas, box, "guess", GUESS)
        value, union = float(iou(box, true)), float(area(box) + area(true)) - shared
        return canvas.image, facts(
            ["ground truth's area", f"{area(true):,.0f}"],
            ["guess's area", f"{area(box):,.0f}"],
            ["intersection (white)", f"{shared:,.0f}"],
            ["union", f"{union:,.0f}"],
            ["<b>IoU</b>", f"<b>{value:.2f}</b>"],
            note="At least 0.5: VOC counts this as found."
            if value >= 0.5
            else "Below 0.5: VOC counts this as not found.",
        )

    explore(
        draw,
        right=slider("right, in widths", 0.2, -1.5, 1.5, 0.01),
        down=slider("down, in heights", -0.1, -1, 0.5, 0.01),
        scale=slider("size ×", 1, 0.2, 2, 0.01),
    )


def two_objects(predict: Callable[[Image.Image], Tensor], image: Image.Image, shape: Tensor) -> None:
    """Paste the shape in that box of a plain image twice, and see the one normalised box that `predict` gives."""
    x1, y1, x2, y2 = shape.int().tolist()
    cut, background = image.crop((x1, y1, x2, y2)), tuple(map(round, ImageStat.Stat(image).median))

    def draw(apart: float, size: float) -> tuple[Image.Image, str]:
        scene = Image.new("RGB", (448, 448), background)
        boxes = [
            box_at(0.5 - apart / 2, 0.5 - apart / 4, 0.4, 0.4),
            box_at(0.5 + apart / 2, 0.5 + apart / 4, size, size),
        ]
        boxes = boxes[: 1 + (size > 0)]
        for box in boxes:
            x1, y1, x2, y2 = (448 * box).round().int().tolist()
            scene.paste(cut.resize((x2 - x1, y2 - y1)), (x1, y1))
        guess = predict(scene).view(2, 2).sort(dim=0).values.flatten()
        canvas = canvas_on(fit(scene), dim=0)
        mark(canvas, guess, "the one box", GUESS)
        rows = [
            [f"IoU with the {name}", f"{iou(guess, box):.2f}"]
            for name, box in zip(("first", "second"), boxes, strict=False)
        ]
        return canvas.image, facts(*rows, note="The network runs again at every move.")

    explore(draw, apart=slider("distance apart", 0.5, 0, 0.6, 0.05), size=slider("second's size", 0.4, 0, 0.45, 0.05))

"""The widgets of lesson 03."""

import torch
from PIL import Image

from ...boxes import Truth, iou, pixels_to_unit, xyxy_to_cxcywh
from ...grid import Grid
from ..exercises.grid import box_numbers, cell_of
from ..material import labelled_photo
from ..widgets import explore, slider
from .common import BAD, GUESS, TRUE, box_at, canvas_on, facts, mark


def moving_box() -> None:
    """Move a box across the cells, and watch its target."""
    image, _ = labelled_photo("dog")

    def draw(x: float, y: float, width: float, height: float) -> tuple[Image.Image, str]:
        box, canvas = box_at(x, y, width, height).clamp(0, 1), canvas_on(image)
        centre = xyxy_to_cxcywh(box)[:2].tolist()
        (row, column), target = cell_of(*centre, 7), box_numbers(box, 7).tolist()
        canvas.grid(7, numbered=True)
        canvas.fill(canvas.cell(7, row, column), "white", 0.4)
        mark(canvas, box, "", GUESS)
        canvas.line([column / 7, row / 7], centre, GUESS)
        canvas.dot(centre, GUESS)
        return canvas.image, facts(
            ["owner", f"<b>row {row}, column {column}</b>"],
            [f"x = 7 × {centre[0]:.3f} − {column}", f"{target[0]:.2f}"],
            [f"y = 7 × {centre[1]:.3f} − {row}", f"{target[1]:.2f}"],
            [f"√w = √{target[2] ** 2:.2f}", f"{target[2]:.2f}"],
            [f"√h = √{target[3] ** 2:.2f}", f"{target[3]:.2f}"],
            note="The other 48 cells get nothing from this object. A box is cut off at the image's edges first.",
        )

    explore(
        draw,
        x=slider("centre x", 0.27, 0, 1, 0.01),
        y=slider("centre y", 0.66, 0, 1, 0.01),
        width=slider("width", 0.24, 0.02, 1, 0.01),
        height=slider("height", 0.56, 0.02, 1, 0.01),
    )


def confidence() -> None:
    """Confidence and score, from three numbers of your choosing."""
    image, truth = labelled_photo("dog")
    true = pixels_to_unit(truth.boxes[0], image.size)

    def draw(chance: float, slip: float, dog: float) -> tuple[Image.Image, str]:
        box, canvas = true + slip * (true[2] - true[0]) * torch.tensor([1, 0, 1, 0]), canvas_on(image)
        fit = float(iou(box, true))
        mark(canvas, true, "ground truth", TRUE)
        mark(canvas, box, f"dog {chance * fit * dog:.2f}", GUESS, 1 + 8 * chance * fit)
        return canvas.image, facts(
            ["confidence = Pr(object) × IoU", f"{chance:.2f} × {fit:.2f} = <b>{chance * fit:.2f}</b>"],
            [
                "score = confidence × Pr(dog | object)",
                f"{chance * fit:.2f} × {dog:.2f} = <b>{chance * fit * dog:.2f}</b>",
            ],
            note="These are your numbers, not a network's. A network gives the confidence only, never its two factors.",
        )

    explore(
        draw,
        chance=slider("Pr(object)", 0.9, 0, 1, 0.05),
        slip=slider("box slips", 0.2, 0, 1, 0.01),
        dog=slider("Pr(dog | obj.)", 0.8, 0, 1, 0.05),
    )


def crowding(image: Image.Image, truth: Truth) -> None:
    """Which objects a grid of each size keeps."""
    boxes = pixels_to_unit(truth.boxes, image.size)
    centres = xyxy_to_cxcywh(boxes)[:, :2]

    def draw(S: int) -> tuple[Image.Image, str]:
        # With a class for each object, the target shows which of them are left.
        target, lost = Grid(S, 1, len(boxes)).encode([boxes], [torch.arange(len(boxes))])
        canvas = canvas_on(image)
        canvas.grid(S, opacity=0.6)
        for box, centre, kept in zip(boxes, centres.tolist(), target[0, ..., 5:].amax(dim=(0, 1)), strict=True):
            mark(canvas, box, "" if kept else "lost", TRUE if kept else BAD, 2)
            canvas.dot(centre, TRUE if kept else BAD)
        return canvas.image, facts(
            ["objects lost", f"<b>{lost} of {len(boxes)}</b>"],
            ["empty cells", f"{S * S - len(boxes) + lost} of {S * S}"],
            ["outputs, with B = 2 and C = 20", f"{30 * S * S:,}"],
        )

    explore(draw, S=slider("S", 7, 1, 28))

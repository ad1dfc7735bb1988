"""The widgets of lesson 07."""

from dataclasses import replace

import torch
from PIL import Image
from torchvision.transforms.functional import to_pil_image, to_tensor

from ...boxes import Truth, pixels_to_unit, xyxy_to_cxcywh
from ...data.augment import Views
from ...grid import Grid
from ...plots import fit
from ...plots.charts import BLUE, GREY, chart, to_image
from ...presets import RECIPES
from ..exercises.grid import box_numbers
from ..widgets import choice, explore, slider
from .common import BAD, TRUE, canvas_on, facts, mark, numbers


def augmentation(image: Image.Image, truth: Truth, classes: tuple[str, ...]) -> None:
    """The trainer's own augmentation, with you choosing the random numbers."""
    pixels, boxes = to_tensor(fit(image, 448))[None], pixels_to_unit(truth.boxes, image.size)

    def draw(
        side: str, zoom: float, right: float, down: float, saturation: float, exposure: float
    ) -> tuple[Image.Image, str]:
        scale = [-zoom if side == "Flipped" else zoom, zoom]
        views = Views(*(torch.tensor([each]) for each in (scale, [right, down], [saturation, exposure], 1.0)))
        moved, in_view = views.move_boxes(boxes, torch.zeros(len(boxes), dtype=torch.long))
        canvas, rows = canvas_on(to_pil_image(views.move(views.recolour(pixels))[0]), dim=0), []
        canvas.grid(7, opacity=0.5)
        for box, label, kept in zip(moved, truth.labels.tolist(), in_view, strict=True):
            column, row = Grid().cell_of(xyxy_to_cxcywh(box)[:2]).tolist()
            mark(canvas, box, classes[label] if kept else "", TRUE if kept else BAD)
            rows.append(
                [
                    classes[label],
                    *([f"{row}, {column}", numbers(box_numbers(box, 7))] if kept else ["none", "too little in view"]),
                ]
            )
        return canvas.image, facts(*rows, header=["object", "row, column", "x, y, √w, √h"])

    explore(
        draw,
        side=choice(["As it is", "Flipped"]),
        zoom=slider("zoom", 0.85, 0.5, 2, 0.05),
        right=slider("shift right", 0.1, -0.4, 0.4, 0.02),
        down=slider("shift down", 0, -0.4, 0.4, 0.02),
        saturation=slider("saturation", 1, 0.5, 1.5, 0.05),
        exposure=slider("exposure", 1, 0.5, 1.5, 0.05),
    )


def schedule() -> None:
    """The learning rate over a run."""

    def draw(name: str, warm_up: int, epoch: int) -> tuple[Image.Image, str]:
        recipe = replace(RECIPES[name], warm_up=warm_up / 135)
        rates = [recipe.rate(step / 540) for step in range(540)]
        axes = chart(
            title="The paper's recipe" if name == "paper" else "Our recipe, stretched to 135 epochs",
            xlabel="epoch",
            ylabel="learning rate, in thousandths",
            xlim=(0, 135),
            ylim=(0, 10.5),
        )
        axes.plot([step / 4 for step in range(540)], [1000 * rate for rate in rates], color=BLUE)
        axes.axvline(epoch, color=GREY, linestyle=":")
        return to_image(axes.figure), facts(
            ["optimiser", recipe.optimizer],
            [f"rate in epoch {epoch}", f"{rates[4 * epoch]:.5f}"],
            ["fraction of the rates' sum used so far", f"{sum(rates[: 4 * epoch]) / sum(rates):.1%}"],
        )

    explore(
        draw, name=choice(["paper", "modern"]), warm_up=slider("warm-up", 5, 0, 40), epoch=slider("epoch", 75, 0, 134)
    )

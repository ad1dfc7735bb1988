"""The widgets of lesson 13."""

import torch
from PIL import Image

from ...boxes import Truth, iou, pixels_to_window
from ...families.anchor_based import AnchorLook
from ...plots.charts import BLUE, ORANGE, chart, to_image
from ..exercises.anchors import shape_iou
from ..exercises.scales import ANCHORS, owner_of
from ..widgets import explore, slider
from .common import BAD, GUESS, OTHER, TRUE, box_at, canvas_on, facts, mark


def which_scale(image: Image.Image) -> None:
    """A box of any size at 416 pixels, and the one of YOLOv3's nine anchors that answers for it."""

    def draw(width: int, height: int) -> tuple[Image.Image, str]:
        canvas, box = canvas_on(image, (416, 416), dim=0), torch.tensor([203.0, 203, width, height])
        anchor, stride, row, column = owner_of(box, ANCHORS)
        canvas.light_up(416 // stride, row, column)
        canvas.dashed(box_at(203, 203, *ANCHORS[anchor].tolist()).tolist(), OTHER)
        mark(canvas, box_at(*box.tolist()), "", GUESS)
        rows = [
            [f"{k}: {w:.0f}×{h:.0f}", str((8, 16, 32)[k // 3]), f"<b>▶ {fit:.2f}</b>" if k == anchor else f"{fit:.2f}"]
            for k, ((w, h), fit) in enumerate(zip(ANCHORS.tolist(), shape_iou(box[None, 2:], ANCHORS)[0], strict=True))
        ]
        return canvas.image, facts(*rows, header=["anchor", "stride", "shape IoU"], note="The best anchor is dashed.")

    explore(draw, width=slider("width", 70, 4, 400), height=slider("height", 50, 4, 400))


def rivals_or_not() -> None:
    """Three logits, read by a softmax and by a sigmoid each."""

    def draw(**logits: float) -> tuple[Image.Image, str]:
        z, axes = (
            torch.tensor(list(logits.values())),
            chart(title="The same logits", ylabel="probability", ylim=(0, 1.2)),
        )
        axes.bar(torch.arange(3) - 0.2, z.softmax(dim=0), 0.4, color=BLUE, label="softmax (v2)")
        axes.bar(torch.arange(3) + 0.2, z.sigmoid(), 0.4, color=ORANGE, label="sigmoids (v3)")
        axes.set_xticks(range(3), list(logits))
        axes.legend(ncols=2, loc="upper center")
        return to_image(axes.figure), facts(
            ["sum of the softmax", "1.00"], ["sum of the sigmoids", f"{z.sigmoid().sum():.2f}"]
        )

    explore(
        draw, **{name: slider(name, z, -6, 6, 0.5) for name, z in {"person": 4.0, "woman": -2.0, "car": -4.0}.items()}
    )


def ignore_rule(image: Image.Image, truth: Truth, anchor_look: AnchorLook) -> None:
    """A trained detector's boxes near the largest object, and what the loss asks of each."""
    look = anchor_look
    true = truth.boxes[(truth.boxes[:, 2:] - truth.boxes[:, :2]).prod(dim=1).argmax()]
    boxes, owners = look.boxes(), list(look.anchors.assign(pixels_to_window(true, look.window)[None]))
    fits = iou(boxes, true).index_fill(0, torch.tensor(owners, dtype=torch.long), 0)
    nearest = fits.argsort(descending=True)[:25]

    def draw(limit: float) -> tuple[Image.Image, str]:
        canvas = canvas_on(image, look.size, dim=0.5)
        for slot in nearest.flip(0):
            mark(canvas, boxes[slot], "", OTHER if fits[slot] > limit else BAD, 1)
        mark(canvas, boxes[owners[0]], "responsible", TRUE)
        punished = fits[fits <= limit]
        return canvas.image, facts(
            ["green: pushed towards 1", str(len(owners))],
            ["blue: ignored", f"<b>{len(fits) - len(punished)}</b>"],
            ["pink: pushed towards 0", f"{len(punished) - len(owners):,}"],
            ["best IoU among the pink", f"{punished.max():.2f}"],
            note="As if this were the only object. Of the other boxes, only the 25 that fit it best are drawn.",
        )

    explore(draw, limit=slider("ignore above", 0.5, 0.1, 1, 0.05))

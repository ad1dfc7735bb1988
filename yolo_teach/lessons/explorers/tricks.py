"""The widgets of lesson 14."""

import torch
from PIL import Image
from torchvision.transforms.functional import to_pil_image, to_tensor

from ...boxes import pixels_to_unit
from ...data.augment import Views
from ...data.dataset import Dataset
from ...data.images import read_picture
from ...plots.canvas import class_colour
from ...plots.charts import BLUE, ORANGE, chart, to_image
from ..exercises.tricks import ciou, ciou_parts
from ..widgets import explore, slider
from .common import box_at, canvas_on, facts, mark


def box_losses() -> None:
    """A box slides past the ground truth. Two losses, along its whole way."""
    truth, steps = box_at(0, 0, 1, 1), torch.linspace(-3, 3, 61)

    def draw(x: float, width: float, height: float) -> tuple[Image.Image, str]:
        axes = chart(
            title="As the box slides", xlabel="its centre, in widths of the ground truth", ylabel="loss", ylim=(0, 1.9)
        )
        parts = torch.tensor([ciou_parts(box_at(float(each), 0, width, height), truth) for each in steps])
        axes.plot(steps, 1 - parts[:, 0], color=BLUE, label="1 − IoU")
        axes.plot(steps, 1 - parts[:, 0] + parts[:, 1] + parts[:, 2] * parts[:, 3], color=ORANGE, label="1 − CIoU")
        overlap, distance, alpha, v = ciou_parts(box := box_at(x, 0, width, height), truth)
        axes.plot([x, x], [1 - overlap, 1 - ciou(box, truth)], "ko")
        axes.legend(loc="upper center", ncols=2)
        return to_image(axes.figure), facts(
            ["IoU", f"{overlap:.3f}"],
            ["− d² / c²", f"{distance:.3f}"],
            [f"− α v = {alpha:.2f} × {v:.2f}", f"{alpha * v:.3f}"],
            ["CIoU", f"<b>{ciou(box, truth):.3f}</b>"],
            note="The ground truth is a square of side 1.",
        )

    explore(
        draw,
        x=slider("centre", 1.5, -3, 3, 0.1),
        width=slider("width", 1.0, 0.2, 3, 0.1),
        height=slider("height", 1.0, 0.2, 3, 0.1),
    )


def mosaic(dataset: Dataset) -> None:
    """Four images, and the point where their parts meet."""
    four = (4 * sorted(dataset, key=lambda sample: -len(sample.truth)))[:4]  # the most crowded
    pixels = torch.stack([to_tensor(read_picture(each.path).resize((320, 320))) for each in four])

    def draw(x: float, y: float) -> tuple[Image.Image, str]:
        views = Views._make([*[torch.ones(4, 2)] * 4, torch.tensor([[x, y]])])
        boxes, labels = (
            [pixels_to_unit(each.truth.boxes, each.size) for each in four],
            [each.truth.labels for each in four],
        )
        views.join_boxes(boxes, labels)
        canvas = canvas_on(to_pil_image(views.join(pixels)[0]), dim=0)
        canvas.line([x, 0], [x, 1], "white")
        canvas.line([0, y], [1, y], "white")
        for box, label in zip(boxes[0], labels[0].tolist(), strict=True):
            mark(canvas, box, dataset.classes[label], class_colour(label, dataset.classes))
        return canvas.image, facts(
            ["the parts meet at", f"{x:.2f}, {y:.2f}"],
            ["objects in the four images", str(sum(len(each.truth) for each in four))],
            ["objects in the mosaic", f"<b>{len(boxes[0])}</b>"],
        )

    explore(draw, x=slider("cut x", 0.5, 0.2, 0.8, 0.01), y=slider("cut y", 0.5, 0.2, 0.8, 0.01))

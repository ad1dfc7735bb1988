"""The widgets of lesson 06. You play the network: the sliders are its outputs for the dog's cell."""

import torch
from PIL import Image
from torch import Tensor

from ...boxes import Truth, iou, pixels_to_unit, xyxy_to_cxcywh
from ...families.yolov1 import Look
from ...grid import Grid
from ...loss import Loss, responsible_predictor, yolo_loss
from ...plots.charts import BLUE, GREEN, GREY, ORANGE, RED, chart, to_image
from ...plots.curves import TERMS
from ..material import labelled_photo
from ..widgets import choice, explore, slider
from .common import GUESS, OTHER, TRUE, box_at, canvas_on, facts, mark


def _dog() -> tuple[Image.Image, Tensor, list[float]]:
    image, truth = labelled_photo("dog")
    true = pixels_to_unit(truth.boxes[0], image.size)
    return image, true, xyxy_to_cxcywh(true).tolist()


def responsibility() -> None:
    """Two boxes compete for an object whose shape you choose."""
    image, _, (x, y, _, _) = _dog()
    boxes = torch.stack([box_at(x, y, 0.2, 0.5), box_at(x, y, 0.44, 0.24)])

    def draw(width: float, height: float, second: float) -> tuple[Image.Image, str]:
        true, canvas, rows = box_at(x, y, width, height), canvas_on(image, dim=0.6), []
        winner = int(responsible_predictor(boxes, true))
        mark(canvas, true, "ground truth", TRUE)
        for b, (colour, confidence) in enumerate(((GUESS, 0.5), (OTHER, second))):
            fit = float(iou(boxes[b], true))
            mark(canvas, boxes[b], f"box {b}", colour, 5 if b == winner else 1.5)
            lesson = f"<b>fit the ground truth; confidence {fit:.2f}</b>" if b == winner else "confidence 0"
            rows.append([f"box {b}", f"{confidence:.2f}", f"{fit:.2f}", lesson])
        return canvas.image, facts(*rows, header=["", "confidence", "IoU", "is taught"])

    explore(
        draw,
        width=slider("true width", 0.24, 0.05, 0.55, 0.01),
        height=slider("true height", 0.56, 0.05, 0.65, 0.01),
        second=slider("conf. of box 1", 0.9, 0, 1, 0.05),
    )


def centre_term() -> None:
    image, true, (true_x, true_y, width, height) = _dog()
    column, row = Grid().cell_of(torch.tensor([true_x, true_y])).tolist()
    want_x, want_y = 7 * true_x - column, 7 * true_y - row

    def draw(x: float, y: float) -> tuple[Image.Image, str]:
        canvas, centre = canvas_on(image), [(column + x) / 7, (row + y) / 7]
        canvas.grid(7, opacity=0.5)
        mark(canvas, true, "ground truth", TRUE)
        mark(canvas, box := box_at(centre[0], centre[1], width, height), "output", GUESS)
        canvas.line(centre, [true_x, true_y], "white")
        canvas.dot([true_x, true_y], TRUE)
        canvas.dot(centre, GUESS)
        return canvas.image, facts(
            [f"({x:.2f} − {want_x:.2f})²", f"{(x - want_x) ** 2:.3f}"],
            [f"({y:.2f} − {want_y:.2f})²", f"{(y - want_y) ** 2:.3f}"],
            ["<b>centre term, before λ</b>", f"<b>{(x - want_x) ** 2 + (y - want_y) ** 2:.3f}</b>"],
            ["IoU", f"{iou(box, true):.2f}"],
        )

    explore(draw, x=slider("x", 0.5, -0.5, 1.5, 0.02), y=slider("y", 0.2, -0.5, 1.5, 0.02))


def size_term() -> None:
    """One error in width, on boxes of every size: what it costs with the root, without it, and in IoU."""
    widths = torch.linspace(0.02, 0.9, 89)

    def draw(width: float, error: float) -> tuple[Image.Image, str]:
        def costs(w: Tensor) -> dict[str, Tensor]:
            return {
                "(w − ŵ)²": error**2 + 0 * w,
                "(√w − √ŵ)²": ((w + error) ** 0.5 - w**0.5) ** 2,
                "(1 − IoU)²": (error / (w + error)) ** 2,
            }

        axes = chart(
            xlabel="true width w, as a fraction of the image",
            ylabel="cost ÷ its cost at w = 0.8",
            xlim=(0, 0.9),
            ylim=(0, 50),
        )
        axes.set_title(f"A box that is {error:.2f} too wide")
        large, here = costs(torch.tensor(0.8)), costs(torch.tensor(width))
        for (name, curve), colour in zip(costs(widths).items(), (GREY, BLUE, "#cc0033"), strict=True):
            axes.plot(widths, curve / large[name], color=colour, label=name)
        axes.axvline(width, color="black", linestyle=":")
        axes.legend(loc="upper right")
        rows = [
            [name, f"{here[name]:.5f}", f"{large[name]:.5f}", f"<b>{here[name] / large[name]:.1f}</b>"] for name in here
        ]
        return to_image(axes.figure), facts(*rows, header=["cost", f"at w = {width:.2f}", "at w = 0.8", "ratio"])

    explore(draw, width=slider("true width", 0.1, 0.02, 0.9, 0.01), error=slider("error", 0.02, 0.01, 0.2, 0.01))


def object_term() -> None:
    """The cost of each confidence, for a box that fits as well as you choose."""
    steps = torch.linspace(0, 1, 51)

    def draw(target: str, fit: float, confidence: float) -> tuple[Image.Image, str]:
        wanted = fit if "IoU" in target else 1.0
        axes = chart(title="The responsible box", xlabel="confidence", ylabel="object term", xlim=(0, 1), ylim=(0, 1))
        axes.plot(steps, (steps - wanted) ** 2, color=GREEN, label="cost")
        axes.axvline(fit, color=GREY, linestyle=":", label="the box's IoU")
        axes.plot(confidence, (confidence - wanted) ** 2, "o", color="black", clip_on=False)
        axes.legend(loc="upper center")
        slope = 2 * (confidence - wanted)
        return to_image(axes.figure), facts(
            [f"({confidence:.2f} − {wanted:.2f})²", f"<b>{(confidence - wanted) ** 2:.3f}</b>"],
            ["gradient", f"{slope:z.2f}"],
            note="The confidence stays."
            if abs(slope) < 1e-6
            else f"Training moves the confidence {'down' if slope > 0 else 'up'}.",
        )

    explore(
        draw,
        target=choice(["Target: IoU (the paper)", "Target: 1"]),
        fit=slider("IoU", 0.4, 0, 1, 0.05),
        confidence=slider("confidence", 0.8, 0, 1, 0.05),
    )


def no_object_term() -> None:
    """A network that cannot yet tell its 98 boxes apart gives them all one confidence. Which is cheapest?"""
    steps = torch.linspace(0, 1, 101)

    def draw(objects: int, weight: float) -> tuple[Image.Image, str]:
        wanted, unwanted = objects * (steps - 0.7) ** 2, weight * (98 - objects) * steps**2
        best = 0.7 * objects / (objects + weight * (98 - objects))
        axes = chart(
            title="One confidence for all 98 boxes", xlabel="confidence", ylabel="loss", xlim=(0, 1), ylim=(0, objects)
        )
        axes.plot(steps, wanted, color=GREEN, label="object term")
        axes.plot(steps, unwanted, color=ORANGE, label="no-object term, with λ")
        axes.plot(steps, wanted + unwanted, color="black", label="their sum")
        axes.axvline(best, color=GREY, linestyle=":", label="cheapest")
        axes.legend(loc="upper right", fontsize=8)
        return to_image(axes.figure), facts(
            ["boxes pulled up to an IoU of 0.7", f"{objects}"],
            ["boxes pulled down to 0", f"{98 - objects}"],
            ["<b>cheapest confidence</b>", f"<b>{best:.3f}</b>"],
        )

    explore(draw, objects=slider("objects", 3, 1, 30), weight=slider("λ noobj", 1, 0, 1, 0.01))


def class_term() -> None:
    names = ["cat", "dog", "horse"]

    def draw(cell: str, **outputs: float) -> tuple[Image.Image, str]:
        occupied, values = cell == "A dog's cell", [outputs[name] for name in names]
        axes = chart(title=cell, xlabel="class", ylabel="probability", ylim=(-0.3, 1.55))
        axes.bar(names, values, color=BLUE, width=0.5, label="output")
        if occupied:
            axes.plot(names, [0, 1, 0], "_", color=RED, markersize=60, markeredgewidth=3)
            axes.plot([], [], color=RED, linewidth=3, label="target")
        axes.legend(loc="upper center", ncols=2)
        errors = [occupied * (value - (name == "dog")) ** 2 for name, value in outputs.items()]
        rows = [
            [f"{name}: {occupied:d} × ({value:.2f} − {name == 'dog' and occupied:d})²", f"{error:.3f}"]
            for (name, value), error in zip(outputs.items(), errors, strict=True)
        ]
        return to_image(axes.figure), facts(
            *rows, ["<b>class term</b>", f"<b>{sum(errors):.3f}</b>"], ["sum of the outputs", f"{sum(values):.2f}"]
        )

    sliders = {name: slider(name, value, -0.2, 1.2, 0.05) for name, value in zip(names, (0.1, 0.7, 0.2), strict=True)}
    explore(draw, cell=choice(["A dog's cell", "An empty cell"]), **sliders)


def lambdas(look: Look, truth: Truth) -> None:
    """The five terms of a real detector's output, and of a network that has learned nothing yet."""
    target, _ = look.grid.encode([pixels_to_unit(truth.boxes, look.size)], [truth.labels])
    tensors = {"Trained": look.tensor[None], "Every output 0.5": torch.full_like(target, 0.5)}

    def draw(output: str, coord: float, noobj: float) -> tuple[Image.Image, str]:
        loss = yolo_loss(tensors[output], target, look.grid, coord, noobj)
        names = [name.replace("_", " ") for name in Loss._fields]
        axes = chart(title=f"{output}: total {loss.total:.2f}", xlabel="term", ylabel="loss, with its λ")
        axes.bar(names, [float(term) for term in loss], color=[TERMS[name] for name in Loss._fields])
        axes.set_ylim(0, axes.dataLim.y1 * 1.05 + 1e-6)
        rows = [[name, f"{term:.3f}", f"{term / loss.total:.0%}"] for name, term in zip(names, loss, strict=True)]
        return to_image(axes.figure), facts(*rows, header=["term", "loss", "of the total"])

    explore(
        draw,
        output=choice(list(tensors)),
        coord=slider("λ coord", 5, 0, 10, 0.5),
        noobj=slider("λ noobj", 0.5, 0, 1, 0.05),
    )

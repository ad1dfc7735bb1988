"""The widgets of lesson 10."""

from PIL import Image

from ...boxes import Detections, Truth, iou, pixels_to_unit
from ...data.shapes import Shapes
from ...inference.detector import Detector
from ...inference.video import ClipRun
from ...metrics import TRUE_POSITIVE, match
from ...plots import draw_detections
from ...plots.canvas import Canvas
from ...plots.images import OVERLAYS, draw_frame
from ..exercises.grid import count_lost
from ..widgets import choice, explore, slider
from .common import BAD, TRUE, canvas_on, facts, mark


def frames(run: ClipRun) -> None:
    """Scrub through a clip. The network has run already."""

    def draw(overlay: str, frame: int, threshold: float) -> tuple[Image.Image, str]:
        found = run[frame].detections(threshold)[:10]
        rows = [[name, f"{score:.2f}"] for name, score in zip(found.names, found.scores.tolist(), strict=True)]
        image = draw_frame(run.picture(frame), run[frame], threshold, 0.4, overlay, f"{run.time(frame):.1f} s")
        return image, facts(*rows, header=[f"frame {frame}", "score"])

    explore(
        draw,
        overlay=choice(OVERLAYS),
        frame=slider("frame", 0, 0, len(run) - 1),
        threshold=slider("threshold", 0.2, 0, 1, 0.01),
    )


def flock(detector: Detector) -> None:
    """More and smaller shapes, for the detector `shapes`. It runs again at every move."""

    def draw(count: int, size: float, scene: int) -> tuple[Image.Image, str]:
        image, truth = Shapes(size=(size, size), count=(count, count), overlap=0.3).draw(scene)
        found = detector(image)
        hits = match(found, truth) == TRUE_POSITIVE
        canvas = canvas_on(image, image.size, 0)
        canvas.grid(7, opacity=0.4)
        for box, hit in zip(found.boxes, hits, strict=True):
            mark(canvas, box, "", TRUE if hit else BAD)
        return canvas.image, facts(
            ["shapes drawn", f"{len(truth)}"],
            ["of them, lost to a shared cell", f"{count_lost(pixels_to_unit(truth.boxes, image.size), 7)}"],
            ["found (green)", f"<b>{int(hits.sum())}</b>"],
            ["false positives (pink)", f"{int((~hits).sum())}"],
        )

    explore(
        draw,
        count=slider("shapes", 12, 1, 40),
        size=slider("size", 0.2, 0.05, 0.45, 0.05),
        scene=slider("scene", 0, 0, 9),
    )


def distortions(detector: Detector, image: Image.Image, truth: Truth) -> None:
    """A photo's first object made small, thin, flat or tilted. The detector runs on them all first."""
    changes: dict[str, list[tuple[float, float, int]]] = {
        "Small": [(scale, scale, 0) for scale in (1, 0.5, 0.25, 0.12, 0.06)],
        "Thin": [(scale, 1, 0) for scale in (1, 0.5, 0.25, 0.12, 0.06)],
        "Flat": [(1, scale, 0) for scale in (1, 0.5, 0.25, 0.12, 0.06)],
        "Turned": [(1, 1, quarters) for quarters in (0, 1, 2, 3, 4)],
    }
    scenes = {change: _distorted(image, truth[:1], *change) for steps in changes.values() for change in steps}
    found: dict[tuple[float, float, int], Detections] = {
        change: detector(scene, 0.05) for change, (scene, _) in scenes.items()
    }

    def draw(kind: str, step: int) -> tuple[Image.Image, str]:
        (scene, true), best = scenes[changes[kind][step]], found[changes[kind][step]][:1]
        canvas = Canvas(draw_detections(scene, best), scene.size)
        mark(canvas, true.boxes[0], "", "white", 1.5)
        width, height = (true.boxes[0, 2:] - true.boxes[0, :2]).tolist()
        rows = [["true size, in cells", f"{7 * width / scene.width:.1f} × {7 * height / scene.height:.1f}"]]
        if len(best):
            rows += [
                ["best detection", f"{best.names[0]} {best.scores[0]:.2f}"],
                ["its IoU", f"<b>{iou(best.boxes[0], true.boxes[0]):.2f}</b>"],
            ]
        return canvas.image, facts(*rows, note="" if len(best) else "<b>Nothing scores above 0.05.</b>")

    explore(draw, kind=choice(list(changes)), step=slider("step", 2, 0, 4))


def _distorted(
    image: Image.Image, truth: Truth, across: float, down: float, quarters: int
) -> tuple[Image.Image, Truth]:
    unit = pixels_to_unit(truth.boxes, image.size)
    for _ in range(quarters % 4):  # anticlockwise
        image, unit = (
            image.transpose(Image.Transpose.ROTATE_90),
            unit[:, [1, 2, 3, 0]] * unit.new_tensor([1, -1, 1, -1]) + unit.new_tensor([0, 1, 0, 1]),
        )
    small = image.resize((round(image.width * across), round(image.height * down)))
    left, top = (image.width - small.width) // 2, (image.height - small.height) // 2
    scene = Image.new("RGB", image.size, image.resize((1, 1)).getpixel((0, 0)))
    scene.paste(small, (left, top))
    boxes = unit * unit.new_tensor(small.size * 2) + unit.new_tensor([left, top] * 2)
    return scene, Truth(boxes, truth.labels, truth.difficult)

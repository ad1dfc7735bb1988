"""Detections, each step that leads to them, and one cell, drawn on the image."""

from collections.abc import Sequence

from PIL import Image
from torch import Tensor

from ..boxes import Detections, Truth, unit_to_pixels, xyxy_to_cxcywh
from ..errors import InputError
from ..families.anchor_look import AnchorLook
from ..families.look import MAX_IOU, THRESHOLD, Look, Output
from ..families.regions import Regions
from .anchors import lattice, scale_names
from .canvas import LONGEST, TRUE_COLOUR, Canvas, Lattice, class_colour, predictor_colour
from .tables import swatch

STEPS = ("Grid", "All boxes", "Class map", "Threshold", "NMS")
OVERLAYS = ("boxes", "grid", "classes")
MAX_BOXES = 300  # of the thousands that anchors give
MAX_LABELS = 40  # more would only hide the image


def draw_detections(image: Image.Image, detections: Detections, longest: int = LONGEST) -> Image.Image:
    """Boxes, names and scores on a copy of the image, scaled so that its longer side is `longest`."""
    canvas = Canvas(image, image.size, longest, text_scale=max(1, 500 / longest))
    _detections(canvas, detections)
    return canvas.image


def draw_frame(
    frame: Image.Image, output: Output, threshold: float, max_iou: float, overlay: str, caption: str
) -> Image.Image:
    """A clip's frame at its own size, with the detections over one of the OVERLAYS."""
    canvas = Canvas(frame, output.size, longest=None)
    if overlay == "grid" and isinstance(output, Look | AnchorLook):
        canvas.grid(_coarsest(output))
    elif overlay == "classes" and isinstance(output, Look | AnchorLook):
        _class_map(canvas, output)
    _detections(canvas, output.detections(threshold, max_iou))
    canvas.write([0.99 * output.size[0], 0.99 * output.size[1]], caption, size=22, anchor="rd")
    return canvas.image


def draw_truth(
    image: Image.Image, truth: Truth, classes: Sequence[str], longest: int = LONGEST, S: int = 0
) -> Image.Image:
    """The labelled objects of an image. Difficult ones are thin, and have no name. With S, also centres and grid."""
    canvas = Canvas(image, image.size, longest, text_scale=max(1, 500 / longest))
    canvas.dim(0.35 if S else 0)
    canvas.grid(S, numbered=True)
    for centre, label in (
        zip(xyxy_to_cxcywh(truth.boxes)[:, :2].tolist(), truth.labels.tolist(), strict=True) if S else ()
    ):
        canvas.dot(centre, class_colour(label, classes))
    for box, label, difficult in zip(truth.boxes.tolist(), truth.labels.tolist(), truth.difficult, strict=True):
        canvas.outline(box, class_colour(label, classes), 1 if difficult else 3)
        if not difficult:
            canvas.label(box, classes[label], class_colour(label, classes))
    return canvas.image


def draw_boxes(image: Image.Image, boxes: dict[str, Tensor], longest: int = LONGEST) -> Image.Image:
    """Named groups of boxes [..., 4] in pixels, a colour for each. The first box of a group carries its name."""
    canvas = Canvas(image, image.size, longest, text_scale=max(1.3, 600 / longest))
    for number, (name, group) in enumerate(boxes.items()):
        colour = TRUE_COLOUR if name == "truth" else predictor_colour(number)
        corners = group.detach().reshape(-1, 2, 2).sort(dim=1).values.flatten(1).tolist()  # crossed corners too
        for box in corners:
            canvas.outline(box, colour, 3 if len(corners) < 5 else 1.5)
        if corners:
            canvas.label(corners[0], name, colour)
    return canvas.image


def draw_step(
    image: Image.Image, look: Output, step: str, threshold: float = THRESHOLD, max_iou: float = MAX_IOU
) -> tuple[Image.Image, str]:
    """One of the STEPS from an image to its detections, and a caption that says what it shows."""
    if isinstance(look, Regions):
        return _two_stage_step(Canvas(image, look.size), look, step, threshold, max_iou)
    assert isinstance(look, Look | AnchorLook)
    canvas = Canvas(image, look.size)
    count, C = (
        (look.boxes[..., 0].numel(), look.grid.C) if isinstance(look, Look) else (len(look.tensor), look.anchors.C)
    )
    match step:
        case "Grid" if isinstance(look, AnchorLook):
            for scale in range(1, len(look.anchors.scales)):
                canvas.grid(lattice(look, scale), opacity=0.2)
            canvas.grid(_coarsest(look), numbered=True)
            caption = (
                f"The network ran once and filled grids of {', '.join(scale_names(look))} cells. An object belongs to "
                "the anchor that is most like it, in the cell that holds its centre."
            )
        case "Grid" if isinstance(look, Look):
            canvas.grid(look.grid.S, numbered=True)
            caption = (
                f"The network ran once and gave {look.grid.shape[2]} numbers "
                f"for each of {look.grid.S}×{look.grid.S} cells. "
                "A cell answers for the object whose centre lies in it."
            )
        case "All boxes" if isinstance(look, AnchorLook):
            canvas.dim(0.4)
            slots = look.objectness.argsort()[-MAX_BOXES:]
            for slot, box, sure in zip(
                slots.tolist(), look.boxes(slots).tolist(), look.objectness[slots].tolist(), strict=True
            ):
                canvas.outline(box, predictor_colour(look.anchors.place(slot)[0]), 1 + 4 * sure, min(1, 0.3 + 2 * sure))
            legend = " ".join(f"{swatch(predictor_colour(k))}{name}" for k, name in enumerate(scale_names(look)))
            caption = f"Every anchor of every cell predicts a box: {count:,} in all. "
            caption += f"The likeliest {len(slots)}, by scale: {legend}"
        case "All boxes" if isinstance(look, Look):
            canvas.dim(0.4)
            boxes, confidences = look.boxes.flatten(0, 2), look.decoded.confidences.flatten()
            for box, confidence in zip(boxes.tolist(), confidences.tolist(), strict=True):
                canvas.outline(box, "white", 1 + 8 * confidence, min(1, 0.3 + 2 * confidence))
            caption = f"Each cell always predicts {look.grid.B} boxes: {count} in all. The thicker, the more confident."
        case "Class map":
            _class_map(canvas, look)
            caption = (
                "Each cell's likeliest class, if an object is centred there. "
                "Empty cells name one too: they are held back by their low confidence."
            )
        case "Threshold":
            candidates = look.candidates(threshold)
            _detections(canvas, candidates)
            caption = (
                f"Score = confidence × class probability. Of {count:,} boxes × {C} classes, "
                f"{len(candidates)} score above {threshold:g}. One object may be found more than once."
            )
        case "NMS":
            before, after = look.candidates(threshold), look.detections(threshold, max_iou)
            canvas.grid(_coarsest(look), opacity=0.25)
            _detections(canvas, after)
            caption = (
                f"Non-maximum suppression keeps {len(after)} of {len(before)}: a box goes if its IoU with "
                f"a better box of the same class is above {max_iou:g}."
            )
        case _:
            raise InputError(f"the steps are {', '.join(STEPS)}, not {step!r}")
    return canvas.image, caption


def _two_stage_step(
    canvas: Canvas, regions: Regions, step: str, threshold: float, max_iou: float
) -> tuple[Image.Image, str]:
    before, after = regions.candidates(threshold), regions.detections(threshold, max_iou)
    if step == "All boxes":
        canvas.dim(0.4)
        for box in regions.proposals.tolist():
            canvas.outline(box, "white", 1.5, 0.7)
        return canvas.image, f"The first stage proposes {len(regions.proposals)} regions, which have no class yet."
    if step == "Threshold":
        _detections(canvas, before)
        return (
            canvas.image,
            f"The second stage names and corrects each region: {len(before)} score above {threshold:g}.",
        )
    if step == "NMS":
        _detections(canvas, after)
        return canvas.image, f"Non-maximum suppression keeps {len(after)} of {len(before)}."
    return canvas.image, "A two-stage detector has no grid. See its proposals under All boxes."


def draw_cell(image: Image.Image, look: Look, row: int, column: int) -> Image.Image:
    """One cell lit up, with each of its boxes and their centres. The text suits showing it at about half size."""
    look.check_cell(row, column)
    canvas = Canvas(image, look.size, text_scale=1.5)
    canvas.light_up(look.grid.S, row, column)
    canvas.outline(canvas.cell(look.grid.S, row, column), "white", 2)

    boxes, confidences = look.boxes[row, column].tolist(), look.decoded.confidences[row, column].tolist()
    centres = xyxy_to_cxcywh(unit_to_pixels(look.decoded.unit_boxes[row, column], look.size))[:, :2].tolist()
    for index, (box, centre) in enumerate(zip(boxes, centres, strict=True)):
        canvas.outline(box, predictor_colour(index), 1.5 + 3 * confidences[index])
        canvas.dot(centre, predictor_colour(index))
    for index, box in enumerate(boxes):
        canvas.label(box, f"box {index}: {confidences[index]:.2f}", predictor_colour(index))
    return canvas.image


def _detections(canvas: Canvas, detections: Detections) -> None:
    best_first = detections[detections.scores.argsort(descending=True)]
    rows = list(zip(best_first.boxes.tolist(), best_first.scores.tolist(), best_first.labels.tolist(), strict=True))
    for box, _, label in reversed(rows):
        canvas.outline(box, class_colour(label, detections.classes))
    for box, score, label in rows[: MAX_LABELS * max(canvas.image.size) ** 2 // LONGEST**2 + 3]:
        canvas.label(box, f"{detections.classes[label]} {score:.2f}", class_colour(label, detections.classes))


def _coarsest(look: Look | AnchorLook) -> Lattice:
    return lattice(look, 0) if isinstance(look, AnchorLook) else Lattice(look.grid.S, look.grid.S, [0, 0, *look.size])


def _class_map(canvas: Canvas, look: Look | AnchorLook) -> None:
    """With anchors, by each cell's most confident one."""
    grid = _coarsest(look)
    if isinstance(look, Look):
        labels = look.decoded.class_probs.argmax(dim=-1).flatten()
    else:
        labels = (
            look.scores(slice(look.anchors.starts[1])).view(grid.rows * grid.columns, -1).argmax(dim=1) % look.anchors.C
        )
    for index, label in enumerate(labels.tolist()):
        x1, y1, x2, y2 = cell = canvas.cell(grid, *divmod(index, grid.columns))
        canvas.fill(cell, class_colour(label, look.classes), 0.55)
        room = 1.6 * canvas.image.width / grid.columns
        name = look.classes[label][: max(2, int(room / 9))]
        canvas.write([(x1 + x2) / 2, (y1 + y2) / 2], name, size=min(16, room / max(1, len(name))))
    canvas.grid(grid)

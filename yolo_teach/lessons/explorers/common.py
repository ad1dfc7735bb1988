"""What the widgets share."""

from collections.abc import Sequence

import torch
from PIL import Image
from torch import Tensor

from ...boxes import Size, cxcywh_to_xyxy
from ...plots.canvas import TRUE_COLOUR, Canvas
from ...plots.tables import table_html

TRUE, GUESS, OTHER, BAD = TRUE_COLOUR, "#ffb000", "#35c4ff", "#ff6ec7"  # on an image


def canvas_on(image: Image.Image, frame: Size = (1, 1), dim: float = 0.3) -> Canvas:
    """A canvas for normalised boxes, unless a frame is given, with text that suits the workbook's width."""
    canvas = Canvas(image, frame, text_scale=1.4)
    canvas.dim(dim)
    return canvas


def box_at(x: float, y: float, width: float, height: float) -> Tensor:
    return cxcywh_to_xyxy(torch.tensor([x, y, width, height], dtype=torch.float32))


def mark(canvas: Canvas, box: Tensor, name: str, colour: str, width: float = 3) -> None:
    canvas.outline(box.tolist(), colour, width)
    if name:
        canvas.label(box.tolist(), name, colour)


def facts(*rows: Sequence[str], note: str = "", header: Sequence[str] = ()) -> str:
    """A small table, and a sentence below it."""
    return table_html(list(header), map(list, rows)) + f'<p style="margin:8px 5px;line-height:1.4">{note}</p>'


def numbers(values: Tensor, digits: int = 2) -> str:
    return ", ".join(f"{value:z.{digits}f}" for value in values.flatten().tolist())

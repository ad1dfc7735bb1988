"""Boxes, grids and labels on a copy of an image."""

import base64
import io
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw

from ..boxes import Size
from ..families.output import Output
from .fonts import legible, sized

LONGEST = 768  # pixels along a drawing's longer side
# fmt: off
# The first seven are Okabe and Ito's. The rest stay as far from them, and from each other, as they can in simulated
# red, green and blue blindness. Twenty colours can never be far apart, so a box always carries its name too.
CLASS_COLOURS = (
    "#e69f00", "#56b4e9", "#f0e442", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8800ff", "#bbee99", "#994433",
    "#00ffdd", "#bb55ff", "#aaaa55", "#884477", "#bb0000", "#88ee66", "#8822cc", "#eebbaa", "#ff0066", "#eeccff",
)
COMMON_FIRST = (
    "person", "car", "dog", "horse", "bird", "bicycle", "chair", "cat", "bottle", "motorbike", "sofa", "cow", "sheep",
    "bus", "pottedplant", "diningtable", "tvmonitor", "boat", "train", "aeroplane",
)
# fmt: on
TRUE_COLOUR = "#3ddc84"
PREDICTOR_COLOURS = ("#ffb000", "#35c4ff", "#ff6ec7", "#a6e22e", "#b18cff")  # of a cell's box 0, box 1, ...


def class_colour(label: int, classes: Sequence[str]) -> str:
    """One of VOC's classes has its colour under every model. Any other takes one that is left, so none is shared."""
    return _colours(tuple(classes))[label]


@cache
def _colours(classes: tuple[str, ...]) -> list[str]:
    fixed = {name: CLASS_COLOURS[COMMON_FIRST.index(name)] for name in classes if name in COMMON_FIRST}
    spare = cycle([colour for colour in CLASS_COLOURS if colour not in fixed.values()] or CLASS_COLOURS)
    return [fixed.get(name) or next(spare) for name in classes]


def predictor_colour(index: int) -> str:
    return PREDICTOR_COLOURS[index % len(PREDICTOR_COLOURS)]


def fit(image: Image.Image, longest: int = LONGEST) -> Image.Image:
    """A copy whose longer side has this many pixels. A thin strip is widened until labels fit on it."""
    width, height = (max(round(side * longest / max(image.size)), min(longest, LONGEST // 4)) for side in image.size)
    return image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)


def to_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85, subsampling=0)
    return file.getvalue()


def data_url(image: Image.Image) -> str:
    """For an <img> that needs no file."""
    return f"data:image/jpeg;base64,{base64.b64encode(to_jpeg(image)).decode()}"


def draw_row(images: Sequence[Image.Image], captions: Sequence[str] = (), height: int = 240) -> Image.Image:
    """Images side by side at one height, each over its caption."""
    widths = [max(1, round(each.width * height / each.height)) for each in images]
    row = Image.new("RGB", (sum(widths) + 8 * (len(widths) - 1), height + 24 * bool(captions)), "white")
    for number, (image, width) in enumerate(zip(images, widths, strict=True)):
        left = sum(widths[:number]) + 8 * number
        row.paste(image.resize((width, height), Image.Resampling.LANCZOS), (left, 0))
        if captions:
            text, font = legible(captions[number])
            ImageDraw.Draw(row).text((left + width / 2, height + 12), text, "black", sized(font, 13), "mm")
    return row


class Lattice(NamedTuple):
    """A grid that need not be square, nor end where the image does."""

    columns: int
    rows: int
    window: Sequence[float]


def lattice(output: Output, scale: int) -> Lattice:
    """One of a detector's grids, as it lies on the image."""
    grid = output.grids[scale]
    return Lattice(grid.columns, grid.rows, output.window.tolist())


class Canvas:
    """Boxes are given in pixels of an image of size `frame`, whatever the size of the drawing."""

    def __init__(self, image: Image.Image, frame: Size, longest: int | None = LONGEST, text_scale: float = 1) -> None:
        self.image = fit(image, longest) if longest else image.copy()
        self.frame = frame
        self.unit = max(self.image.size) / LONGEST * text_scale  # lines and text grow with the drawing
        self.pen = ImageDraw.Draw(self.image, "RGBA")
        self.labels: list[Sequence[float]] = []  # where text already stands
        self.tags: list[tuple[Image.Image, tuple[int, int]]] = []  # and how it looks, to keep it above later lines

    def place(self, box: Sequence[float]) -> list[float]:
        """A box in the drawing's own pixels."""
        return [x * (self.image.size[i % 2] - 1) / self.frame[i % 2] for i, x in enumerate(box)]

    def cell(self, S: int | Lattice, row: int, column: int) -> list[float]:
        columns, rows, (x1, y1, x2, y2) = self._lattice(S)
        width, height = (x2 - x1) / columns, (y2 - y1) / rows
        return [x1 + column * width, y1 + row * height, x1 + (column + 1) * width, y1 + (row + 1) * height]

    def _lattice(self, S: int | Lattice) -> Lattice:
        return S if isinstance(S, Lattice) else Lattice(S, S, [0, 0, *self.frame])

    def light_up(self, S: int | Lattice, row: int, column: int) -> None:
        """A numbered grid on the dimmed image, with one cell bright."""
        self.dim(0.3)
        self.grid(S, opacity=0.6 if self._lattice(S).columns < 20 else 0.25, numbered=True)
        self.fill(self.cell(S, row, column), "white", 0.35)

    def dashed(self, box: Sequence[float], colour: str) -> None:
        x1, y1, x2, y2 = (min(max(each, -9), max(self.image.size) + 9) for each in self.place(box))
        dash, width = max(2, round(6 * self.unit)), max(1, round(1.5 * self.unit))
        for x in range(round(x1), round(x2), 2 * dash):
            for y in (y1, y2):
                self.pen.line([x, y, min(x + dash, x2), y], colour, width)
        for y in range(round(y1), round(y2), 2 * dash):
            for x in (x1, x2):  # type: ignore[assignment]
                self.pen.line([x, y, x, min(y + dash, y2)], colour, width)

    def outline(self, box: Sequence[float], colour: str, width: float = 3, opacity: float = 1) -> None:
        self.pen.rectangle(self.place(box), outline=_rgba(colour, opacity), width=max(1, round(width * self.unit)))
        for tag, corner in self.tags:
            self.image.paste(tag, corner)

    def line(self, start: Sequence[float], end: Sequence[float], colour: str) -> None:
        self.pen.line(self.place([*start, *end]), colour, max(1, round(2 * self.unit)))

    def fill(self, box: Sequence[float], colour: str, opacity: float) -> None:
        self.pen.rectangle(self.place(box), fill=_rgba(colour, opacity))

    def dim(self, opacity: float) -> None:
        self.fill([0, 0, *self.frame], "black", opacity)

    def dot(self, point: Sequence[float], colour: str) -> None:
        self.pen.circle(self.place(point), 4.5 * self.unit, colour, "black")

    def grid(self, S: int | Lattice, opacity: float = 0.8, numbered: bool = False) -> None:
        width, height = self.frame
        columns, rows, _ = self._lattice(S)
        across = [self.cell(S, 0, i)[::2] for i in range(columns)]
        down = [self.cell(S, i, 0)[1::2] for i in range(rows)]
        for line in [[x, 0, x, height] for x, _ in across[1:]] + [[0, y, width, y] for y, _ in down[1:]]:
            x1, y1, x2, y2 = self.place(line)
            self.pen.line([x1 + 1, y1 + 1, x2 + 1, y2 + 1], _rgba("black", opacity / 2))  # shows on a white sky
            self.pen.line([x1, y1, x2, y2], _rgba("white", opacity))
        for i in range(0, columns if numbered else 0, 1 + columns // 17):
            self.write([sum(across[i]) / 2, 0], str(i), anchor="ma")
        for i in range(0, rows if numbered else 0, 1 + rows // 17):
            self.write([0, sum(down[i]) / 2], f" {i}", anchor="lm")

    def write(self, point: Sequence[float], text: str, size: float = 15, anchor: str = "mm") -> None:
        x, y = self.place(point)
        text, font = legible(text)
        self.pen.text((x, y), text, "white", sized(font, size * self.unit), anchor, stroke_width=2, stroke_fill="black")

    def label(self, box: Sequence[float], text: str, colour: str) -> None:
        """A tag on the box's top edge, moved down if another is there. With no free place it is left out."""
        text, font_file = legible(text)
        font = sized(font_file, 17 * self.unit)
        left, top, _, _ = self.place(box)
        width = font.getlength(text) + 8 * self.unit
        height = max(23 * self.unit, 11)
        left = max(0, min(left, self.image.width - width))
        for line in range(3):
            y = max(0, top - height) + line * height
            if not any(
                left < x2 and x1 < left + width and y < y2 - 1 and y1 + 1 < y + height for x1, y1, x2, y2 in self.labels
            ):
                self.labels.append([left, y, left + width, y + height])
                self.pen.rectangle(self.labels[-1], fill=colour)
                ink = "black" if ImageColor.getcolor(colour, "L") > 125 else "white"  # type: ignore[operator]
                self.pen.text((left + 4 * self.unit, y + height / 2), text, ink, font, "lm")
                x1, y1, x2, y2 = map(int, self.labels[-1])
                self.tags.append((self.image.crop((x1, y1, x2, y2)), (x1, y1)))
                return


def _rgba(colour: str, opacity: float) -> tuple[int, ...]:
    return (*ImageColor.getrgb(colour), round(255 * opacity))

"""A sheet to draw a diagram on. It is 100 units wide, and y grows downwards, as in an image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from ...plots.charts import BLUE, GREY, to_image

INK = "#1a1a1a"
PURPLE = "#8f5bb5"
DARK_ORANGE = "#a06a00"  # for text: the charts' orange is too pale to read on white
Point = tuple[float, float]


@dataclass(frozen=True)
class Diagram:
    draw: Callable[[], "Sketch"]
    description: str  # its alt text


DIAGRAMS: dict[str, Diagram] = {}


def described(draw: Callable[[], "Sketch"]) -> Callable[[], "Sketch"]:
    """Make the function below a diagram of its name. Its docstring is the alt text."""
    DIAGRAMS[draw.__name__] = Diagram(draw, " ".join((draw.__doc__ or "").split()))
    return draw


class Sketch:
    """Dark ink on its own white ground, so that it reads the same in a light theme and a dark one."""

    def __init__(self, height: float) -> None:
        self.figure = Figure(figsize=(10, height / 10), dpi=130)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, 100), ylim=(height, 0), autoscale_on=False)
        self.axes.set_axis_off()

    def text(self, x: float, y: float, text: str, colour: str = INK, size: float = 12, **style: Any) -> None:
        self.axes.text(x, y, text, **{"color": colour, "size": size, "ha": "center", "va": "center", **style})

    def rectangle(self, corners: Sequence[float], colour: str, fill: float = 0, **style: Any) -> None:
        x1, y1, x2, y2 = corners
        style = {"edgecolor": colour, "facecolor": to_rgba(colour, fill), "linewidth": 2, **style}
        self.axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, **style))

    def block(
        self, x: float, y: float, width: float, height: float, text: str = "", colour: str = BLUE, size: float = 12
    ) -> None:
        """A tinted rectangle around the point (x, y)."""
        self.rectangle([x - width / 2, y - height / 2, x + width / 2, y + height / 2], colour, 0.16, linewidth=1.3)
        self.text(x, y, text, size=size)

    def arrow(self, *points: Point, colour: str = INK) -> None:
        """From the first point, by way of any others, to the last."""
        self.axes.plot(*zip(*points[:-1], strict=True), color=colour, linewidth=1.3)
        style = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.3, "shrinkA": 0, "shrinkB": 0}
        self.axes.annotate("", points[-1], points[-2], arrowprops=style)

    def chain(
        self, y: float, height: float, blocks: Sequence[tuple[str, str]], left: float = 1, right: float = 99
    ) -> list[float]:
        """Blocks of (text, colour) in a row, with arrows between them. Returns the x of each one's middle."""
        gap = 2.6
        width = (right - left - gap * (len(blocks) - 1)) / len(blocks)
        middles = [left + width / 2 + k * (width + gap) for k in range(len(blocks))]
        for x, (text, colour) in zip(middles, blocks, strict=True):
            self.block(x, y, width, height, text, colour, size=11)
        for x in middles[:-1]:
            self.arrow((x + width / 2, y), (x + width / 2 + gap, y))
        return middles

    def grid(self, x: float, y: float, side: float, cells: int, colour: str = GREY) -> None:
        """A square of cells × cells, from its top-left corner."""
        steps = [side * k / cells for k in range(cells + 1)]
        self.axes.hlines([y + each for each in steps], x, x + side, colour, linewidth=0.8)
        self.axes.vlines([x + each for each in steps], y, y + side, colour, linewidth=0.8)

    def image(self, image: Any, corners: Sequence[float], **style: Any) -> None:
        x1, y1, x2, y2 = corners
        self.axes.imshow(image, extent=(x1, x2, y2, y1), aspect="auto", **style)

    def dot(self, x: float, y: float, colour: str) -> None:
        self.axes.plot(x, y, "o", color=colour, markersize=8, markeredgecolor="white")

    def finished(self) -> Image.Image:
        return to_image(self.figure)

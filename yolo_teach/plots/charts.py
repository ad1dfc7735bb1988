"""Matplotlib figures as images."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import Image

from .fonts import legible

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#888888"


def chart(**settings: Any) -> Axes:
    """One labelled pair of axes. Its margins are fixed: a widget has no time to work them out at every redraw."""
    axes = Figure(figsize=(5.1, 3.8), dpi=140).add_axes((0.14, 0.13, 0.82, 0.78))
    axes.set(**settings)
    as_plain_text([axes.title])  # it may be a class's name
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    return axes


def as_plain_text(texts: Iterable[Text]) -> None:
    """For a user's names: a $ in them starts no formula, and they get a font that has their characters."""
    for text in texts:
        line, font = legible(text.get_text())
        size = text.get_fontsize()
        text.set(text=line, parse_math=False, fontproperties=font)
        text.set_fontsize(size)


def add_legend(figure: Figure, lines: Sequence[Line2D], names: Sequence[str], title: str) -> None:
    """Left to itself, Matplotlib hides a name that starts with an underscore."""
    columns = 1 + (len(names) - 1) // 12
    legend = figure.legend(
        lines, ["name"] * len(names), title=title, loc="outside right upper", frameon=False, ncols=columns
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    as_plain_text(legend.get_texts())


def to_image(figure: Any) -> Image.Image:
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB")

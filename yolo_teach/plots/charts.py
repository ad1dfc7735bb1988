"""Matplotlib figures as images."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#888888"


def chart(**settings: Any) -> Axes:
    """One labelled pair of axes. Its margins are fixed: a widget has no time to work them out at every redraw."""
    axes = Figure(figsize=(5.1, 3.8), dpi=140).add_axes((0.14, 0.13, 0.82, 0.78))
    axes.set(**settings)
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    return axes


def to_image(figure: Any) -> Image.Image:
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB")

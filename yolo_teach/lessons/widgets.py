"""A widget is a pure drawing function behind sliders. Only core widgets are used, so they work in Colab too."""

import gc
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import ipywidgets
from IPython import display as ipython
from PIL import Image

from ..families.output import MAX_IOU, THRESHOLD
from ..families.yolov1 import Look
from ..plots import STEPS, cell_html, draw_cell, draw_row, draw_step, fit
from ..plots.canvas import to_jpeg

Drawing = Callable[..., tuple[Image.Image, str]]  # the controls' values, to an image and the HTML beside it
WIDTH = 490  # so that an image and its numbers stand side by side on a laptop


def cell_explorer(image: Image.Image, look: Look) -> None:
    """Choose a cell, and see its boxes and all its numbers."""
    small, (row, column), last = fit(image), look.best_cell(), look.grid.S - 1
    explore(
        lambda row, column: (draw_cell(small, look, row, column), cell_html(look, row, column)),
        row=ipywidgets.IntSlider(row, 0, last, description="row"),
        column=ipywidgets.IntSlider(column, 0, last, description="column"),
    )


def pipeline_explorer(image: Image.Image, look: Look, step: str = STEPS[0]) -> None:
    """Step from the grid to the detections."""
    small = fit(image)
    explore(
        lambda **controls: draw_step(small, look, **controls),
        step=ipywidgets.ToggleButtons(options=STEPS, value=step, style={"button_width": "100px"}),
        threshold=ipywidgets.FloatSlider(THRESHOLD, min=0, max=1, step=0.01, description="threshold"),
        max_iou=ipywidgets.FloatSlider(MAX_IOU, min=0, max=1, step=0.01, description="IoU limit"),
    )


def live_curves() -> Callable[[list[dict[str, Any]]], None]:
    """For `train(..., on_epoch=live_curves())`: one chart in the notebook, redrawn as the run goes."""
    from ..plots.curves import draw_curves  # Matplotlib's figures are slow to import

    handle = ipython.DisplayHandle()
    handle.display(ipython.Pretty("The curves appear here after the first epoch."))
    return lambda history: handle.update(ipython.Image(to_jpeg(draw_curves(history))))


def show(image: Image.Image) -> None:
    """Display an image at the workbook's width."""
    ipython.display(ipython.Image(to_jpeg(image), width=_width(image)))


def show_row(images: Sequence[Image.Image], captions: Sequence[str] = (), height: int = 240) -> None:
    """Display images side by side, each over its caption."""
    ipython.display(ipython.Image(to_jpeg(draw_row(images, captions, height))))


def play(path: str) -> None:
    """Display a clip. It is stored in the notebook, so that it also plays in Colab."""
    if not os.environ.get("YOLO_TEACH_STILLS"):
        ipython.display(ipython.Video(path, embed=True, width=WIDTH, html_attributes="controls loop"))


def slider(description: str, value: float, least: float, most: float, step: float = 1) -> Any:
    kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return kind(
        value,
        min=least,
        max=most,
        step=step,
        description=description,
        style={"description_width": "115px"},
        layout={"width": "320px"},
    )


def choice(options: Sequence[str], value: str | None = None, description: str = "") -> Any:
    return ipywidgets.ToggleButtons(
        options=options,
        value=value or options[0],
        description=description,
        style={"button_width": "auto"},
        layout={"margin": "2px 24px 2px 2px"},
    )


def explore(draw: Drawing, **controls: Any) -> None:
    """Display `draw` with its controls. With $YOLO_TEACH_STILLS set, a still of it, which shows with no kernel."""

    def current() -> tuple[Image.Image, str]:
        return draw(**{name: control.value for name, control in controls.items()})

    image, html = current()
    if os.environ.get("YOLO_TEACH_STILLS"):
        show(image)
        ipython.display(ipython.HTML(html))
        return

    _spare_the_collector()
    layout = {"width": f"{_width(image)}px", "max_width": "100%", "margin": "0 16px 0 0"}
    drawing = ipywidgets.Image(value=to_jpeg(image), format="jpeg", layout=layout)
    text, errors = ipywidgets.HTML(html, layout={"flex": "1 1 380px"}), ipywidgets.Output()

    @errors.capture(clear_output=True)  # an error would otherwise go to a log that nobody sees
    def redraw(_: Any) -> None:
        image, text.value = current()
        drawing.value = to_jpeg(image)

    for control in controls.values():
        control.observe(redraw, "value")
    wrap = {"flex_flow": "row wrap", "align_items": "flex-start"}
    rows = [ipywidgets.Box(list(controls.values()), layout=wrap), ipywidgets.Box([drawing, text], layout=wrap)]
    ipython.display(ipywidgets.VBox([*rows, errors]))


@cache
def _spare_the_collector() -> None:
    """Charts leave garbage, and collecting it would walk through all of PyTorch's objects, which stalls a slider."""
    gc.collect()
    gc.freeze()
    gc.collect()  # this one finds nothing, and so lets the next come early, while it is still small


def _width(image: Image.Image) -> int:
    return WIDTH * image.width // max(image.size)

"""The panel that opens one cell, of a photo or of a clip's frame."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from ..families.anchor_look import AnchorLook
from ..families.look import Look, Output
from ..plots import cell_html, draw_cell
from ..plots.anchors import anchor_cell_html, draw_anchor_cell, lattice, scale_names
from ..plots.canvas import Lattice
from .common import IMAGE, clicked_share
from .visitor import Scene

NO_CELLS = "<p>This is a two-stage detector. It has proposals, and no cells to open.</p>"
Cell = tuple[int, int, int]  # scale, row and column; YOLOv1 has only scale 0


class CellPanel:
    def __init__(self, prefix: str, scene: Scene | None = None, threshold: float = 0) -> None:
        image, numbers, scale, row, column = self.reopened(scene, threshold) if scene else (None, "", {}, {}, {})
        self.scale = gr.Radio(
            scale.get("choices", [("", 0)]),
            value=scale.get("value", 0),
            visible=scale.get("visible", False),
            label="Scale",
            container=False,
        )
        self.image = gr.Image(image, elem_id=f"{prefix}cell-image", elem_classes="clickable small", **IMAGE)
        self.numbers = gr.HTML(numbers, elem_id=f"{prefix}numbers")
        with gr.Row():
            self.row, self.column = (
                gr.Slider(0, each.get("maximum", 6), each.get("value", 0), step=1, label=label, buttons=[])
                for each, label in ((row, "Row"), (column, "Column"))
            )
        self.cell, self.drawn = [self.scale, self.row, self.column], [self.image, self.numbers]
        self.outputs = [*self.drawn, *self.cell]

    @staticmethod
    def view(scene: Scene, cell: Sequence[int | None], threshold: float) -> tuple[Any, str]:
        (image, look), (scale, row, column) = scene, inside(scene.output, *cell)
        if isinstance(look, Look):
            return draw_cell(image, look, row, column), cell_html(look, row, column, threshold)
        if isinstance(look, AnchorLook):
            return draw_anchor_cell(image, look, scale, row, column), anchor_cell_html(
                look, scale, row, column, threshold
            )
        return image, NO_CELLS

    def reopened(self, scene: Scene, threshold: float, scale: int | None = None) -> tuple[Any, ...]:
        """At the best cell, of that scale if one is given, with controls that fit this model's grids."""
        look, names, cell = scene.output, [""], (0, 0, 0)
        if isinstance(look, AnchorLook):
            names, cell = scale_names(look), look.best_cell(None if scale is None else inside(look, scale, 0, 0)[0])
        elif isinstance(look, Look):
            cell = (0, *look.best_cell())
        columns, rows, _ = _grid(look, cell[0])
        choices = [(f"{name} cells", number) for number, name in enumerate(names)]
        return (
            *self.view(scene, cell, threshold),
            gr.update(choices=choices, value=cell[0], visible=len(names) > 1),
            *(
                gr.update(value=each, maximum=max(count - 1, 1), interactive=count > 1)
                for each, count in zip(cell[1:], (rows, columns), strict=True)
            ),
        )


def inside(look: Output, scale: float | None, row: float | None, column: float | None) -> Cell:
    """The nearest cell to what was typed."""

    def nearest(value: float | None, count: int) -> int:
        return min(max(int(value or 0), 0), count - 1)

    scale = nearest(scale, len(look.anchors.scales) if isinstance(look, AnchorLook) else 1)
    columns, rows, _ = _grid(look, scale)
    return scale, nearest(row, rows), nearest(column, columns)


def clicked_cell(scene: Scene, scale: int | None, click: gr.SelectData) -> Cell:
    look, (x, y) = scene.output, clicked_share(click, scene.image.size)
    columns, rows, (x1, y1, x2, y2) = _grid(look, inside(look, scale, 0, 0)[0])
    return inside(
        look, scale, rows * (y * look.size[1] - y1) / (y2 - y1), columns * (x * look.size[0] - x1) / (x2 - x1)
    )


def _grid(look: Output, scale: int) -> Lattice:
    if isinstance(look, AnchorLook):
        return lattice(look, scale)
    S = look.grid.S if isinstance(look, Look) else 1
    return Lattice(S, S, [0, 0, *look.size])

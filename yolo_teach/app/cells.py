"""The panel that opens one cell, of a photo or of a clip's frame."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from ..families.output import Cell, GridShape, Output
from ..plots.canvas import lattice
from ..plots.explain import explain_cell
from .common import IMAGE, clicked_point
from .visitor import Scene

NO_CELLS = "<p>This is a two-stage detector. It has proposals, and no cells to open.</p>"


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
        self.cell = [self.scale, self.row, self.column]
        self.drawn = [self.image, self.numbers]
        self.outputs = [*self.drawn, *self.cell]

    @staticmethod
    def view(scene: Scene, cell: Sequence[int | None], threshold: float) -> tuple[Any, str]:
        if not scene.output.grids:
            return scene.image, NO_CELLS
        return explain_cell(scene.output, scene.image, inside(scene.output, *cell), threshold)

    def reopened(self, scene: Scene, threshold: float, scale: int | None = None) -> tuple[Any, ...]:
        """At the best cell, of that scale if one is given, with controls that fit this model's grids."""
        output = scene.output
        grids = output.grids or [GridShape(1, 1, 0)]
        cell = Cell(0, 0, 0)
        if output.grids:
            cell = output.top_cell(None if scale is None else inside(output, scale, 0, 0).scale)
        grid = grids[cell.scale]
        choices = [(f"{each} cells", number) for number, each in enumerate(grids)]
        return (
            *self.view(scene, cell, threshold),
            gr.update(choices=choices, value=cell.scale, visible=len(grids) > 1),
            gr.update(value=cell.row, maximum=max(grid.rows - 1, 1), interactive=grid.rows > 1),
            gr.update(value=cell.column, maximum=max(grid.columns - 1, 1), interactive=grid.columns > 1),
        )


def inside(output: Output, scale: float | None, row: float | None, column: float | None) -> Cell:
    """The nearest cell to what was typed."""

    def nearest(value: float | None, count: int) -> int:
        return min(max(int(value or 0), 0), count - 1)

    if not output.grids:
        return Cell(0, 0, 0)
    scale = nearest(scale, len(output.grids))
    grid = output.grids[scale]
    return Cell(scale, nearest(row, grid.rows), nearest(column, grid.columns))


def clicked_cell(scene: Scene, scale: int | None, click: gr.SelectData) -> Cell:
    output = scene.output
    if not output.grids:
        return Cell(0, 0, 0)
    x, y = clicked_point(click, scene.image.size)
    columns, rows, (x1, y1, x2, y2) = lattice(output, inside(output, scale, 0, 0).scale)
    row = rows * (y * output.size[1] - y1) / (y2 - y1)
    column = columns * (x * output.size[0] - x1) / (x2 - x1)
    return inside(output, scale, row, column)

"""The page: choose a picture, step through the pipeline, and open a cell."""

from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
import torch
from PIL import Image

from ..data.picture import MAX_PIXELS, PHOTOS, read_picture
from ..detector import Detector
from ..errors import InputError
from ..look import MAX_IOU, THRESHOLD, Look
from ..plots import STEPS, cell_html, detections_html, draw_cell, draw_step, fit

MAX_UPLOAD_MB = 50
PICTURE: dict[str, Any] = {"interactive": False, "container": False, "buttons": [], "format": "jpeg"}
EVENT: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "always_last"}


class Scene(NamedTuple):
    """What one visitor is looking at. Every control redraws from this; only a new picture runs the network."""

    picture: Image.Image  # at the size shown
    look: Look


def pipeline_view(scene: Scene, step: str, threshold: float, max_iou: float) -> tuple[Image.Image, str, str]:
    return *draw_step(*scene, step, threshold, max_iou), detections_html(scene.look.detections(threshold, max_iou))


def cell_view(scene: Scene, row: int, column: int, threshold: float) -> tuple[Image.Image, str]:
    return draw_cell(*scene, int(row), int(column)), cell_html(scene.look, int(row), int(column), threshold)


def clicked_cell(scene: Scene, click: gr.SelectData) -> list[int]:
    """The row and column under a click, which comes as [x, y] in the pixels of the drawing."""
    return scene.look.grid.cell_of(torch.tensor(click.index) / torch.tensor(scene.picture.size)).tolist()[::-1]


def build_page(detector: Detector) -> gr.Blocks:
    def open_scene(path: str | Path) -> Scene:
        picture = read_picture(path)
        return Scene(fit(picture), detector.look(picture))

    first, grid = open_scene(PHOTOS["dog"]), detector.network.grid
    first_row, first_column = first.look.best_cell()
    first_pipeline = pipeline_view(first, STEPS[-1], THRESHOLD, MAX_IOU)
    first_cell = cell_view(first, first_row, first_column, THRESHOLD)

    with gr.Blocks(title="yolo_teach", analytics_enabled=False, fill_width=True, delete_cache=(600, 3600)) as page:
        scene = gr.State(first)
        gr.HTML(
            "<b style='font-size:1.4em'>Look once.</b> <b>Click any cell of the picture</b> to see the "
            f"{grid.shape[-1]} numbers that the detector <code>{escape(Path(detector.origin).name)}</code> gave for it."
        )
        with gr.Row():
            with gr.Column(scale=2, min_width=170):
                # A file box, not an image box, so that no decoder but our reader ever sees the upload.
                upload = gr.File(show_label=False, height=130, elem_id="upload")
                gr.HTML(
                    f"<small>Or paste a picture with Ctrl+V. Up to {MAX_UPLOAD_MB} MB and "
                    f"{MAX_PIXELS // 10**6} megapixels.</small>"
                )
                problem = gr.HTML(elem_id="problem")
                bundled = gr.Radio(list(PHOTOS), value="dog", label="Or pick a photo")
            with gr.Column(scale=7, min_width=340):
                step = gr.Radio(list(STEPS), value=STEPS[-1], label="Step of the pipeline", container=False)
                picture = gr.Image(first_pipeline[0], elem_id="picture", **PICTURE)
                caption = gr.HTML(first_pipeline[1], elem_id="caption")
                with gr.Row():
                    threshold = gr.Slider(0, 1, THRESHOLD, step=0.01, label="Score threshold", buttons=[])
                    max_iou = gr.Slider(0, 1, MAX_IOU, step=0.01, label="NMS IoU limit", buttons=[])
                table = gr.HTML(first_pipeline[2], elem_id="detections")
            with gr.Column(scale=5, min_width=340):
                cell_picture = gr.Image(first_cell[0], elem_id="cell-picture", **PICTURE)
                numbers = gr.HTML(first_cell[1], elem_id="numbers")
                with gr.Row(visible=grid.S > 1):
                    row = gr.Slider(0, max(grid.S - 1, 1), first_row, step=1, label="Row", buttons=[])
                    column = gr.Slider(0, max(grid.S - 1, 1), first_column, step=1, label="Column", buttons=[])

        settings, pipeline, cell = [step, threshold, max_iou], [picture, caption, table], [cell_picture, numbers]
        everything = [scene, row, column, *pipeline, *cell]

        def show(path: str | Path, step: str, threshold: float, max_iou: float) -> list[Any]:
            new = open_scene(path)
            best = new.look.best_cell()
            return [new, *best, *pipeline_view(new, step, threshold, max_iou), *cell_view(new, *best, threshold)]

        def on_pick(name: str, *values: Any) -> list[Any]:
            return ["", *show(PHOTOS[name], *values)]

        def on_upload(path: str, *values: Any) -> list[Any] | dict[Any, Any]:
            try:
                return [None, None, "", *show(path, *values)]
            except InputError as error:
                message = str(error).replace(path, Path(path).name)
                return {upload: None, problem: f"<p role='alert'>{escape(message)}</p>"}

        def on_click(scene: Scene, threshold: float, click: gr.SelectData) -> list[Any]:
            where = clicked_cell(scene, click)
            return [*where, *cell_view(scene, where[0], where[1], threshold)]

        bundled.input(on_pick, [bundled, *settings], [problem, *everything], **EVENT)
        upload.upload(on_upload, [upload, *settings], [upload, bundled, problem, *everything], **EVENT)
        gr.on([picture.select, cell_picture.select], on_click, [scene, threshold], [row, column, *cell], **EVENT)
        gr.on([step.input, threshold.input, max_iou.input], pipeline_view, [scene, *settings], pipeline, **EVENT)
        gr.on([row.input, column.input, threshold.input], cell_view, [scene, row, column, threshold], cell, **EVENT)
    return page

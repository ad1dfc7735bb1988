"""The tab Photo: choose an image, step through the pipeline, and open a cell."""

from typing import Any

import gradio as gr

from ..data.images import MAX_PIXELS, PHOTOS
from ..families.output import MAX_IOU, THRESHOLD
from ..plots import STEPS, detections_html, draw_step
from .cells import CellPanel, clicked_cell
from .common import EVENT, IMAGE, MAX_PHOTO_MB, REDRAW, problems, within
from .visitor import Visitor


def pipeline_view(visitor: Visitor, step: str, threshold: float, max_iou: float) -> list[Any]:
    table = detections_html(visitor.scene.output.detections(threshold, max_iou))
    return [*draw_step(*visitor.scene, step, threshold, max_iou), table]


class PhotoTab:
    def __init__(self, state: gr.State) -> None:
        first = pipeline_view(state.value, STEPS[-1], THRESHOLD, MAX_IOU)
        with gr.Row():
            with gr.Column(scale=7, min_width=320):
                step = gr.Radio(list(STEPS), value=STEPS[-1], label="Step of the pipeline", container=False)
                image = gr.Image(first[0], elem_id="image", elem_classes="clickable large", **IMAGE)
                caption = gr.HTML(first[1], elem_id="caption")
                with gr.Row():
                    threshold = gr.Slider(
                        0, 1, THRESHOLD, step=0.01, min_width=220, label="Score threshold", buttons=[]
                    )
                    max_iou = gr.Slider(0, 1, MAX_IOU, step=0.01, min_width=220, label="NMS IoU limit", buttons=[])
                table = gr.HTML(first[2], elem_id="detections")
            with gr.Column(scale=5, min_width=320):
                self.panel = panel = CellPanel("", state.value.scene, THRESHOLD)
            with gr.Column(scale=2, min_width=170):
                # A file box, not an image box, so that no decoder but our reader ever sees the upload.
                upload = gr.File(show_label=False, height=130, elem_id="upload")
                gr.HTML(
                    f"<small>Or paste an image with Ctrl+V. Up to {MAX_PHOTO_MB} MB and "
                    f"{MAX_PIXELS // 10**6} megapixels.</small>"
                )
                problem = gr.HTML(elem_id="problem")
                bundled = gr.Radio(list(PHOTOS), value="dog", label="Or pick a photo")

        self.inputs = [state, step, threshold, max_iou]
        pipeline = [image, caption, table]
        self.outputs = [*pipeline, *panel.outputs]

        def on_pick(name: str, visitor: Visitor, *settings: Any) -> list[Any]:
            visitor.open_photo(PHOTOS[name])
            return ["", *self.view(visitor, *settings)]

        def on_upload(path: str, visitor: Visitor, *settings: Any) -> Any:
            with problems(path) as found:
                visitor.open_photo(within(path, MAX_PHOTO_MB))
                return [None, None, "", *self.view(visitor, *settings)]
            return {upload: None, problem: found.html}

        def on_click(visitor: Visitor, threshold: float, scale: int, click: gr.SelectData) -> list[Any]:
            cell = clicked_cell(visitor.scene, scale, click)
            return [*panel.view(visitor.scene, cell, threshold), *cell]

        def on_slide(visitor: Visitor, threshold: float, *cell: int) -> tuple[Any, str]:
            return panel.view(visitor.scene, cell, threshold)

        def on_scale(visitor: Visitor, threshold: float, scale: int) -> tuple[Any, ...]:
            return panel.reopened(visitor.scene, threshold, scale)

        bundled.input(on_pick, [bundled, *self.inputs], [problem, *self.outputs], **EVENT)
        upload.upload(on_upload, [upload, *self.inputs], [upload, bundled, problem, *self.outputs], **EVENT)
        gr.on([image.select, panel.image.select], on_click, [state, threshold, panel.scale], panel.outputs, **REDRAW)
        panel.scale.input(on_scale, [state, threshold, panel.scale], panel.outputs, **REDRAW)
        gr.on([step.input, threshold.input, max_iou.input], pipeline_view, self.inputs, pipeline, **REDRAW)
        moves = [panel.row.input, panel.column.input, threshold.input]
        gr.on(moves, on_slide, [state, threshold, *panel.cell], panel.drawn, **REDRAW)

    def view(self, visitor: Visitor, step: str, threshold: float, max_iou: float) -> list[Any]:
        """Everything, after a new photo or a new model."""
        return [*pipeline_view(visitor, step, threshold, max_iou), *self.panel.reopened(visitor.scene, threshold)]

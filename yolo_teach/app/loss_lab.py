"""The tab Loss lab: mark a ground-truth box, and see what the loss makes of the detector's output."""

from typing import Any

import gradio as gr
import torch

from ..boxes import area, unit_to_pixels
from ..plots.canvas import Canvas
from ..plots.explain import Marked, explain_object
from .common import IMAGE, REDRAW, clicked_point
from .visitor import Visitor

EDGES = ("Left", "Top", "Right", "Bottom")


class LossTab:
    def __init__(self, state: gr.State) -> None:
        with gr.Row():
            with gr.Column(scale=7, min_width=320):
                gr.HTML(
                    "<b>Click two opposite corners</b> of an object, and give it a class. "
                    "The photo is that of the first tab."
                )
                image = gr.Image(elem_id="lab-image", elem_classes="clickable large", **IMAGE)
                with gr.Row():
                    edges = [gr.Number(label=f"{edge}, %", min_width=70) for edge in EDGES]
            with gr.Column(scale=5, min_width=320):
                label = gr.Dropdown([], label="True class")
                with gr.Row():
                    coord = gr.Slider(0, 10, 5, step=0.5, label="λ coord", buttons=[])
                    noobj = gr.Slider(0, 1, 0.5, step=0.05, label="λ noobj", buttons=[])
                terms = gr.HTML(elem_id="terms")
        self.inputs = [state, label, coord, noobj]
        self.outputs = [image, terms, *edges, label]

        def on_click(
            visitor: Visitor, label: int | None, coord: float, noobj: float, click: gr.SelectData
        ) -> list[Any]:
            visitor.corners = [
                *visitor.corners[: len(visitor.corners) % 2],
                clicked_point(click, visitor.scene.image.size),
            ]
            return [*_drawn(visitor, label, coord, noobj), *_edges(visitor)]

        def on_type(visitor: Visitor, label: int | None, coord: float, noobj: float, *typed: float | None) -> list[Any]:
            left, top, right, bottom = (min(max(each or 0, 0), 100) / 100 for each in typed)
            visitor.corners = [(left, top), (right, bottom)]
            return _drawn(visitor, label, coord, noobj)

        image.select(on_click, self.inputs, [image, terms, *edges], **REDRAW)
        gr.on([each.input for each in edges], on_type, [*self.inputs, *edges], [image, terms], **REDRAW)
        gr.on([label.input, coord.input, noobj.input], _drawn, self.inputs, [image, terms], **REDRAW)

    def view(self, visitor: Visitor, label: int | None, coord: float, noobj: float) -> list[Any]:
        """Everything, for the current photo and model. Until a box is marked, the best detection stands in."""
        output = visitor.scene.output
        if len(visitor.corners) < 2:
            best = output.detections(0)[:1]
            corners = (
                best.boxes[0].view(2, 2) / torch.tensor(output.size)
                if len(best)
                else torch.tensor([[0.3, 0.3], [0.7, 0.7]])
            )
            first, second = (20 * corners).round()  # in steps of 5%, and at least one step wide
            first = first.clamp(max=19)
            visitor.corners = [(x / 20, y / 20) for x, y in (first.tolist(), second.maximum(first + 1).tolist())]
            label = int(best.labels[0]) if len(best) else 0
        label = min(label or 0, len(output.classes) - 1)
        choices = gr.update(choices=[(name, number) for number, name in enumerate(output.classes)], value=label)
        return [*_drawn(visitor, label, coord, noobj), *_edges(visitor), choices]


def _box(visitor: Visitor) -> torch.Tensor:
    return torch.tensor((visitor.corners or [(0, 0)]) * 2)[:2].float().sort(dim=0).values.flatten()


def _edges(visitor: Visitor) -> list[float]:
    return [round(100 * edge, 1) for edge in _box(visitor).tolist()]


def _drawn(visitor: Visitor, label: int | None, coord: float, noobj: float) -> list[Any]:
    image, look = visitor.scene
    if not look.grids:
        return [image, "<p>This is a two-stage detector. The lab is for YOLO's loss: choose another model.</p>"]
    if area(_box(visitor)) > 0:
        marked = Marked(unit_to_pixels(_box(visitor), look.size), min(label or 0, len(look.classes) - 1), coord, noobj)
        return list(explain_object(look, image, visitor.detector().family, marked))
    canvas = Canvas(image, (1, 1), text_scale=1.5)
    canvas.dot(_box(visitor)[:2].tolist(), "white")
    advice = "Now click the opposite corner." if len(visitor.corners) == 1 else "That box has no area. Mark another."
    return [canvas.image, f"<p>{advice}</p>"]

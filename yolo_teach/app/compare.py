"""The tab Compare: two models on one photo, with their times."""

import time
from html import escape
from typing import Any

import gradio as gr

from ..families.output import MAX_IOU, THRESHOLD
from ..plots import STEPS, detections_html, draw_step
from .common import EVENT, IMAGE, problems
from .visitor import Visitor


class CompareTab:
    def __init__(self, state: gr.State, names: list[str]) -> None:
        gr.HTML("Two models on the photo of the first tab.")
        self.choosers = []
        self.outputs = []
        with gr.Row():
            for side, name in zip(
                ("Left", "Right"), (names[0], "two-stage" if names[0] != "two-stage" else "voc"), strict=True
            ):
                with gr.Column(min_width=320):
                    chooser = gr.Dropdown(names, value=name, label=f"{side} model", filterable=False)
                    drawn = [gr.Image(elem_classes="large", **IMAGE), gr.HTML(elem_id=f"{side.lower()}-result")]
                chooser.input(_one, [state, chooser], drawn, **EVENT)
                self.choosers.append(chooser)
                self.outputs += drawn
        self.inputs = [state, *self.choosers]

    def view(self, visitor: Visitor, left: str, right: str) -> list[Any]:
        return [*_one(visitor, left), *_one(visitor, right)]


def _one(visitor: Visitor, name: str) -> list[Any]:
    with problems() as found:
        detector = visitor.detector(name)
        seconds = []
        for _ in range(2):  # the first run may pay for setting up
            start = time.perf_counter()
            output = detector.read(detector.run(visitor.photo).tensor, visitor.photo_size)
            detections = output.detections(THRESHOLD, MAX_IOU)
            seconds.append(time.perf_counter() - start)
        network = detector.network
        about = f"{1000 * min(seconds):.0f} ms</b> from image to boxes, on the {network.device.type.upper()}"
        facts = f"<p><b>{escape(name)}: {about}. {detector.family}, "
        facts += f"{network.grid.C} classes, {network.design.size} pixels.</p>"
        return [draw_step(visitor.scene.image, output, STEPS[-1])[0], facts + detections_html(detections)]
    return [None, found.html]

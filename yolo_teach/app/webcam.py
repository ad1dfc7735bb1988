"""The tab Webcam. The browser sends its newest frame whenever the last has been answered, so none ever waits."""

import base64
import io
import time
from collections.abc import Callable

import gradio as gr

from ..data.images import read_picture
from ..errors import InputError
from ..families.output import MAX_IOU, THRESHOLD
from ..plots.canvas import data_url
from ..plots.images import OVERLAYS, draw_frame
from .common import EVENT, QUICK, REDRAW, problems
from .visitor import Visitor

MAX_FRAME_BYTES = 2_000_000


class WebcamTab:
    def __init__(self, state: gr.State) -> None:
        with gr.Row():
            with gr.Column(scale=7, min_width=320):
                live = gr.HTML(
                    "<p>Press <b>Start the camera</b>. Frames go to the app, and are not stored.</p>", elem_id="live"
                )
            with gr.Column(scale=3, min_width=250):
                start, stop = gr.Button("Start the camera", variant="primary"), gr.Button("Stop the camera")
                overlay = gr.Radio(list(OVERLAYS), value=OVERLAYS[0], label="Show on the camera's image")
                threshold = gr.Slider(0, 1, THRESHOLD, step=0.01, label="Camera threshold", buttons=[])
                quick = gr.Checkbox(True, label=QUICK, container=False)
        frame, self.timer = gr.Textbox(visible=False), gr.Timer(0.03, active=False)

        start.click(
            lambda: gr.Timer(active=True), None, self.timer, js="() => { camera.start(); return []; }", **REDRAW
        )
        self.stop_on(stop.click)
        # With "once", a tick that comes while a frame is being worked on is dropped.
        event = {**EVENT, "trigger_mode": "once", "concurrency_limit": 4}
        grab = "(_, ...rest) => [camera.grab(), ...rest]"
        self.timer.tick(_look, [frame, state, overlay, threshold, quick], [live, self.timer], js=grab, **event)

    def stop_on(self, event: Callable[..., object]) -> None:
        event(lambda: gr.Timer(active=False), None, self.timer, js="() => { camera.stop(); return []; }", **REDRAW)


def _look(frame: str, visitor: Visitor, overlay: str, threshold: float, quick: bool) -> list[object]:
    """`frame` is a JPEG as a data address; or empty while the camera starts; or the browser's reason for refusing."""
    if not frame:
        return [gr.skip(), gr.skip()]
    with problems() as found:
        if not frame.startswith("data:image/jpeg;base64,") or len(frame) > MAX_FRAME_BYTES:
            raise InputError(
                f"The browser gave no image ({frame[:80]}). Allow the camera for this page, and try again."
            )
        began = time.perf_counter()
        image = read_picture(io.BytesIO(base64.b64decode(frame.partition(",")[2])))
        output = visitor.detector(visitor.model_for_video(quick)).run(image)
        drawn = draw_frame(
            image, output, threshold, MAX_IOU, overlay, f"{1000 * (time.perf_counter() - began):.0f} ms a frame"
        )
        return [f'<img src="{data_url(drawn)}" decoding="sync" alt="The camera\'s image, with boxes">', gr.skip()]
    return [found.html, gr.Timer(active=False)]

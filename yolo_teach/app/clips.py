"""The tab Clip: get one, run the detector on it, play the result, and open any cell of any frame."""

import json
import shutil
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr
import torch

from ..data.clip import STREET, open_clip
from ..data.youtube import SKYFALL, SKYFALL_SECONDS, fetch_clip
from ..errors import InputError
from ..families.output import MAX_IOU, THRESHOLD
from ..inference.video import detect_clip
from ..plots import fit
from ..plots.images import OVERLAYS, draw_frame
from ..plots.timeline import timeline_html
from .cells import CellPanel, clicked_cell, inside
from .common import EVENT, IMAGE, MAX_CLIP_MB, QUICK, REDRAW, problems, within
from .visitor import Scene, Visitor

MAX_SECONDS, FIRST_SECONDS = 300, 30
SLOW: dict[str, Any] = {**EVENT, "show_progress": "full", "trigger_mode": "once", "concurrency_limit": 4}


class ClipTab:
    def __init__(self, state: gr.State, page: gr.Blocks) -> None:
        self.cancelled: set[str | None] = set()  # sessions
        with gr.Row():
            with gr.Column(scale=2, min_width=320):
                with gr.Row():
                    upload = gr.File(show_label=False, height=120, elem_id="clip-upload", min_width=150)
                    with gr.Column(min_width=150):
                        street, skyfall = gr.Button("Street clip"), gr.Button("Skyfall, from YouTube")
                address = gr.Textbox(label="Or a YouTube address", submit_btn="Fetch", max_lines=1)
                self.chosen = gr.HTML(_about(STREET), elem_id="clip-chosen")
                with gr.Row():
                    self.start = gr.Number(0, label="Start, s", min_width=80)
                    self.end = gr.Number(FIRST_SECONDS, label="End, s", min_width=80)
                    fps = gr.Dropdown([("all", 0), 10, 5, 2, 1], value=0, label="Frames a second", min_width=120)
                with gr.Row():
                    overlay = gr.Radio(list(OVERLAYS), value=OVERLAYS[0], label="Show")
                    threshold = gr.Slider(0, 1, THRESHOLD, step=0.01, label="Clip threshold", buttons=[])
                quick = gr.Checkbox(True, label=QUICK, container=False)
                with gr.Row():
                    go, cancel = gr.Button("Detect", variant="primary"), gr.Button("Cancel")
                gr.HTML(f"<small>Up to {MAX_CLIP_MB} MB, and {MAX_SECONDS // 60} minutes from start to end.</small>")
            with gr.Column(scale=3, min_width=320):
                self.status = gr.HTML("<p>Press <b>Detect</b>.</p>", elem_id="clip-status", min_height=60)
                self.player = gr.HTML(elem_id="player")
                with gr.Row(visible=False) as downloads:
                    self.video, table = (
                        gr.DownloadButton("Download the clip"),
                        gr.DownloadButton("Download the detections"),
                    )
        with gr.Row(visible=False) as frames:
            with gr.Column(scale=7, min_width=320):
                self.frame = gr.Slider(0, 1, 0, step=1, label="Frame", info="Then click a cell.", buttons=[])
                image = gr.Image(elem_id="frame", elem_classes="clickable large", **IMAGE)
                timeline = gr.HTML(elem_id="timeline")
            with gr.Column(scale=5, min_width=320):
                self.panel = panel = CellPanel("clip-")
        self.result = [
            self.status,
            self.player,
            self.video,
            table,
            downloads,
            frames,
            self.frame,
            image,
            timeline,
            *panel.outputs,
        ]

        def on_upload(visitor: Visitor, path: str) -> list[Any]:
            def keep() -> Path:  # Gradio clears its own copy after an hour
                return Path(shutil.copy(within(path, MAX_CLIP_MB), self._emptied(visitor, "source")))

            return [None, *self._choose(visitor, keep, path)]

        def from_youtube(seconds: float | None, fixed: str = "") -> Callable[..., list[Any]]:
            def fetch(
                visitor: Visitor, text: str, request: gr.Request, progress: gr.Progress = gr.Progress()
            ) -> list[Any]:
                report = self._reporter(request, progress, "Fetching")
                return self._choose(
                    visitor, lambda: fetch_clip(fixed or text, self._emptied(visitor, "source"), seconds, report)
                )

            return fetch

        def on_slide(visitor: Visitor, frame: int, threshold: float, *cell: int) -> list[Any]:
            scene, frame = _scene(visitor, frame)
            return [*self._frame_view(visitor, scene, frame, cell, threshold), *panel.view(scene, cell, threshold)]

        def on_click(visitor: Visitor, frame: int, threshold: float, scale: int, click: gr.SelectData) -> list[Any]:
            scene, frame = _scene(visitor, frame)
            cell = clicked_cell(scene, scale, click)
            return [_timeline(visitor, scene, frame, cell), *panel.view(scene, cell, threshold), *cell]

        def on_scale(visitor: Visitor, frame: int, threshold: float, scale: int) -> list[Any]:
            scene, frame = _scene(visitor, frame)
            opened = panel.reopened(scene, threshold, scale)
            return [_timeline(visitor, scene, frame, [each["value"] for each in opened[2:]]), *opened]

        def stop(request: gr.Request) -> None:
            self.cancelled.add(request.session_hash)

        source = [self.chosen, self.status, self.start, self.end]
        slow = {**SLOW, "show_progress_on": self.status}
        upload.upload(on_upload, [state, upload], [upload, *source], **EVENT)
        street.click(lambda visitor: self._choose(visitor, lambda: STREET), state, source, **EVENT)
        skyfall.click(from_youtube(SKYFALL_SECONDS, SKYFALL), [state, address], source, **slow)
        address.submit(from_youtube(None), [state, address], source, **slow)
        go.click(self._detect, [state, self.start, self.end, fps, overlay, threshold, quick], self.result, **slow)
        cancel.click(stop, **REDRAW)
        page.unload(stop)
        moves = [self.frame.input, panel.row.input, panel.column.input]
        settings = [state, self.frame, threshold]
        gr.on(moves, on_slide, [*settings, *panel.cell], [image, timeline, *panel.drawn], **REDRAW)
        for events, handler in (([image.select, panel.image.select], on_click), ([panel.scale.input], on_scale)):
            gr.on(events, handler, [*settings, panel.scale], [timeline, *panel.outputs], **REDRAW)

    def _choose(self, visitor: Visitor, get: Callable[[], Path], upload: str | None = None) -> list[Any]:
        with problems(upload, Path(visitor.folder.name, "source", "clip")) as found:
            visitor.clip = None
            path = get()
            about = _about(path)
            visitor.clip = path
            return [about, "<p>Press <b>Detect</b>.</p>", 0, FIRST_SECONDS]
        return [_about(STREET), found.html, 0, FIRST_SECONDS]

    def _detect(
        self,
        visitor: Visitor,
        start: float | None,
        end: float | None,
        fps: int,
        overlay: str,
        threshold: float,
        quick: bool,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),
    ) -> Any:
        path = visitor.clip or STREET
        report = self._reporter(request, progress, "Detecting")
        start = start or 0
        with problems(path) as found:
            length = open_clip(path).seconds or start + MAX_SECONDS
            end = length if end is None else end
            if min(end, length) > start + MAX_SECONDS:
                raise InputError(
                    f"the limit is {MAX_SECONDS} seconds at a time; choose an end up to {start + MAX_SECONDS:g}"
                )
            out = self._emptied(visitor, "result") / "boxed.mp4"
            name = visitor.model_for_video(quick)
            visitor.run = run = detect_clip(
                visitor.detector(name),
                path,
                out,
                start=start,
                end=end,
                fps=fps or None,
                threshold=threshold,
                overlay=overlay,
                on_frame=lambda done, expected: report(done / (expected or done)),
            )
            rows = out.with_name("detections.jsonl")
            with rows.open("w", encoding="utf-8") as file:
                file.writelines(json.dumps({"image": path.name, **row}) + "\n" for row in run.rows(threshold))

            # A plain <video>: Gradio's own player fails on a computer that has ffmpeg without ffprobe.
            served = self.video.move_resource_to_block_cache(out)
            player = f'<video controls playsinline src="gradio_api/file={quote(str(served))}"></video>'
            scene, _ = _scene(visitor, 0)
            cell = self.panel.reopened(scene, threshold)
            frame = gr.update(value=0, maximum=max(len(run) - 1, 1))
            drawn = self._frame_view(visitor, scene, 0, [each["value"] for each in cell[2:]], threshold)
            shown = gr.update(visible=True)
            return [
                f"<p>{escape(name)}: {run}.</p>",
                player,
                served,
                str(rows),
                shown,
                shown,
                frame,
                *drawn,
                *cell,
            ]
        return {self.status: found.html}

    def _frame_view(
        self, visitor: Visitor, scene: Scene, frame: int, cell: Sequence[int], threshold: float
    ) -> list[Any]:
        assert visitor.run
        image = draw_frame(*scene, threshold, MAX_IOU, "grid", f"{visitor.run.time(frame):.2f} s")
        return [image, _timeline(visitor, scene, frame, cell)]

    def _reporter(self, request: gr.Request, progress: gr.Progress, title: str) -> Callable[[float], None]:
        """Shows how far a job is, and ends it if the visitor has cancelled or left."""
        self.cancelled.discard(request.session_hash)

        def report(fraction: float) -> None:
            if request.session_hash in self.cancelled:
                raise InputError("Cancelled.")
            progress(min(fraction, 1), title)

        return report

    @staticmethod
    def _emptied(visitor: Visitor, name: str) -> Path:
        folder = Path(visitor.folder.name, name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder


def _about(path: Path) -> str:
    clip = open_clip(path)
    length = f"{clip.seconds:.1f} s" if clip.seconds else "unknown length"
    return f"<b>{escape(path.name)}</b>: {length}, {clip.size[0]}×{clip.size[1]}, {clip.fps:.3g} frames a second"


def _scene(visitor: Visitor, frame: int | None) -> tuple[Scene, int]:
    if not visitor.run:
        raise gr.Error("This result has expired. Press Detect again.", print_exception=False)
    frame = min(max(int(frame or 0), 0), len(visitor.run) - 1)
    return Scene(fit(visitor.run.picture(frame)), visitor.run[frame]), frame


def _timeline(visitor: Visitor, scene: Scene, frame: int, cell: Sequence[int]) -> str:
    run = visitor.run
    if run is None or not scene.output.grids:
        return ""
    cell = inside(scene.output, *cell)
    confidences = torch.tensor(run.confidences[:, scene.output.predictors_of(cell).numpy()])
    return timeline_html(f"Confidence of row {cell.row}, column {cell.column}", confidences, run.start, run.fps, frame)

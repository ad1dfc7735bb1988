"""The page: the choice of a model, above the tabs."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr

from ..data.images import PHOTOS
from ..errors import InputError
from ..inference.detector import Detector
from ..models.network import Folder
from ..zoo import BUILTIN, load, shipped
from .clips import ClipTab
from .common import EVENT, MAX_MODEL_MB, REDRAW, problems
from .compare import CompareTab
from .label import LabelTab, browser_keys
from .loss_lab import LossTab
from .photo import PhotoTab
from .visitor import Visitor
from .webcam import WebcamTab

OWN_HELP = f"A .safetensors file, or Darknet's .weights, .cfg and .names; up to {MAX_MODEL_MB} MB"


def build_page(detector: Detector, backbone: Folder = None, folders: Path | None = None) -> gr.Blocks:
    is_ours = detector.origin in shipped() and detector.trained_on
    first = detector.origin if is_ours else f"{Path(detector.origin).name} (given)"
    names = list(dict.fromkeys([first, *sorted(shipped(), key=lambda name: (name[0] != "v", name))]))
    device = str(detector.network.device)

    @cache
    def shelved(name: str) -> Detector:
        return detector if name == first else load(BUILTIN + name, device=device, backbone=backbone)

    def shelf(name: str) -> Detector:
        if name not in names:
            raise InputError("that model is no longer loaded; choose another")
        return shelved(name)

    visitor = Visitor(shelf, first)
    visitor.open_photo(PHOTOS["dog"])

    with gr.Blocks(title="yolo_teach", analytics_enabled=False, fill_width=True, delete_cache=(600, 3600)) as page:
        state = gr.State(visitor)  # each browser gets a copy
        keys = browser_keys()
        with gr.Row(elem_id="top"):
            with gr.Column(scale=7, min_width=320):
                gr.HTML(
                    "<b style='font-size:1.4em'>Look once.</b> <b>Click any cell of the image</b> to see its numbers."
                )
            with gr.Column(scale=7, min_width=320), gr.Row():
                model = gr.Dropdown(names, value=first, label="Model", container=False, filterable=False, min_width=130)
                own = gr.UploadButton("Load your own", file_count="multiple", size="md", min_width=130)
                gr.HTML(f"<small>{OWN_HELP}</small>", elem_id="own-help")
        problem = gr.HTML(elem_id="model-problem", visible=False)

        with gr.Tab("Photo") as photo_tab:
            photo = PhotoTab(state)
        with gr.Tab("Clip") as clip_tab:
            ClipTab(state, page)
        with gr.Tab("Webcam"):
            webcam = WebcamTab(state)
        with gr.Tab("Loss lab") as lab_tab:
            lab = LossTab(state)
        with gr.Tab("Compare") as compare_tab:
            compare = CompareTab(state, names)
        with gr.Tab("Label") as label_tab:
            LabelTab(state, keys, page, folders)

        def changed(visitor: Visitor, sides: Sequence[Any], change: Callable[[], None], *paths: str) -> list[Any]:
            with problems(*paths) as found:
                change()
            choices = [*names, *visitor.own]
            sides = [gr.update(choices=choices, value=each if each in choices else first) for each in sides]
            return [
                gr.update(value=found.html, visible=bool(found.html)),
                gr.update(choices=choices, value=visitor.model),
                *sides,
            ]

        def on_choice(visitor: Visitor, name: str, *sides: str) -> list[Any]:
            return changed(visitor, sides, lambda: visitor.choose(name))

        def on_files(visitor: Visitor, paths: list[str], *sides: str) -> list[Any]:
            return changed(visitor, sides, lambda: visitor.add(*_uploaded(paths, device, backbone)), *paths)

        chosen = [problem, model, *compare.choosers]
        for event in (
            model.input(on_choice, [state, model, *compare.choosers], chosen, **EVENT),
            own.upload(on_files, [state, own, *compare.choosers], chosen, **EVENT),
        ):
            event.then(photo.view, photo.inputs, photo.outputs, **REDRAW).then(
                lab.view, lab.inputs, lab.outputs, **REDRAW
            )
        lab_tab.select(lab.view, lab.inputs, lab.outputs, **REDRAW)
        compare_tab.select(compare.view, compare.inputs, compare.outputs, **{**EVENT, "show_progress": "minimal"})
        for tab in (photo_tab, clip_tab, lab_tab, compare_tab, label_tab):
            webcam.stop_on(tab.select)
    return page


def _uploaded(paths: list[str], device: str, backbone: Folder) -> tuple[str, Detector]:
    """A name and a detector, from files that were uploaded together."""
    files = {Path(path).suffix.lower(): Path(path) for path in paths}
    if len(files) < len(paths) or set(files) not in (
        {".safetensors"},
        {".weights", ".cfg"},
        {".weights", ".cfg", ".names"},
    ):
        raise InputError(
            "Choose one .safetensors file; or, all at once, a .weights file, its .cfg and perhaps its .names."
        )
    path = files.get(".safetensors") or files[".weights"]
    return f"{path.stem} (yours)", load(
        path, cfg=files.get(".cfg"), names=files.get(".names"), device=device, backbone=backbone
    )

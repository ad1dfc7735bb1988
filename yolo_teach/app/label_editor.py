"""The server's half of the editor in `label.js`, which asks for one image at a time and sends back each change."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gradio.context import LocalContext

from ..data.images import image_size, read_reduced
from ..data.labelling import Page, Project
from ..errors import InputError
from ..plots.canvas import CLASS_COLOURS, data_url
from .common import problems

SHOWN_SIDE = 1600
Json = dict[str, Any]


@dataclass(frozen=True)
class Access:
    """Which of this computer's folders a browser may see."""

    folders: Path | None  # those at or below this one

    def check(self, folder: Path) -> None:
        if self.folders is None or not _asked_by_local_name():
            raise InputError("the app opens folders only for its own computer; upload the images")
        if not folder.resolve().is_relative_to(self.folders):
            raise InputError(
                f"the app opens only folders inside {self.folders}. Upload the images, or start it with --folders DIR"
            )

    def project(self, key: str) -> Project:
        project = Project(key)
        if project.folder:
            self.check(project.folder)
        return project


def _asked_by_local_name() -> bool:
    """A web site can point its own name at 127.0.0.1. In Colab, the browser comes through Google's proxy."""
    request = LocalContext.request.get(None)
    host = urlsplit(f"//{request.headers.get('host', '')}").hostname if request else None
    return host in ("127.0.0.1", "localhost") or "COLAB_RELEASE_TAG" in os.environ


def editor_functions(access: Access) -> list[Callable[..., Json]]:
    def overview(key: str) -> Json:
        with problems() as found:
            project = access.project(key)
            pages = [project.page(name) for name in project.images]
            names = [box.name for page in pages for box in page.boxes if not box.suggested]
            classes = list(dict.fromkeys([*project.classes, *names]))
            labelled = [page.is_labelled for page in pages]
            return {"images": list(project.images), "labelled": labelled, "classes": classes, "colours": CLASS_COLOURS}
        return {"problem": found.html}

    def show(asked: Json) -> Json:
        with problems() as found:
            project = access.project(asked["key"])
            image, size = read_reduced(project.path(asked["image"]), SHOWN_SIDE)
            image.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
            return {"source": data_url(image), "size": size, **asdict(project.page(asked["image"]))}
        return {"problem": found.html}

    def save(changed: Json) -> Json:
        with problems() as found:
            project = access.project(changed["key"])
            page = Page.from_json(changed, image_size(project.path(changed["image"])))
            project.save(changed["image"], page)
            return {"labelled": page.is_labelled}
        return {"problem": found.html}

    return [overview, show, save]

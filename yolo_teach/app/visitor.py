"""What one browser has chosen and uploaded. Nothing in it is shared with another."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageOps

from ..boxes import Size
from ..data.images import read_reduced
from ..errors import InputError
from ..families.output import Output
from ..inference.detector import Detector
from ..inference.video import ClipRun
from ..plots import fit

KEPT_SIDE = 1600  # of the copy of a photo that is kept, for another model to run on
MAX_OWN_MODELS = 2


class Scene(NamedTuple):
    """An image and what a detector said. Every control redraws from this, without running the network."""

    image: Image.Image  # at the size shown
    output: Output


@dataclass
class Visitor:
    shelf: Callable[[str], Detector]  # the models that everyone can choose
    model: str
    own: dict[str, Detector] = field(default_factory=dict)
    photo: Image.Image = field(init=False)
    photo_size: Size = field(init=False)
    scene: Scene = field(init=False)
    corners: list[tuple[float, float]] = field(default_factory=list)  # clicked in the loss lab, normalised
    clip: Path | None = None
    run: ClipRun | None = None

    @cached_property
    def folder(self) -> tempfile.TemporaryDirectory[str]:
        """For clips. It goes when the visitor does, or the app."""
        return tempfile.TemporaryDirectory(prefix="yolo_teach-")

    def detector(self, name: str | None = None) -> Detector:
        return self.own.get(name or self.model) or self.shelf(name or self.model)

    def model_for_video(self, quick: bool) -> str:
        return "voc-fast" if quick and self.model == "voc" else self.model

    def open_photo(self, path: str | Path) -> None:
        photo, size = read_reduced(path, KEPT_SIDE * 3 // 4)
        self.scene = Scene(fit(photo), self.detector().read(self.detector().run(photo).tensor, size))
        self.photo_size = size
        self.corners = []
        self.photo = ImageOps.contain(photo, (KEPT_SIDE, KEPT_SIDE)) if max(photo.size) > KEPT_SIDE else photo

    def choose(self, name: str) -> None:
        detector = self.detector(name)
        self.scene = Scene(self.scene.image, detector.read(detector.run(self.photo).tensor, self.photo_size))
        self.model = name

    def add(self, name: str, detector: Detector) -> None:
        """Choose an uploaded model, if it runs. The oldest makes room for it."""
        before = self.own
        self.own = {key: each for key, each in before.items() if key != name} | {name: detector}
        try:
            self.choose(name)
        except InputError:
            self.own = before
            raise
        self.own = dict(list(self.own.items())[-MAX_OWN_MODELS:])

"""A detector: from an image to the objects in it."""

from typing import Any

from torch import Tensor

from ..anchors import Anchors
from ..boxes import Detections, Size
from ..data.images import ImageSource, read_reduced
from ..errors import InputError
from ..families.look import MAX_IOU, THRESHOLD, Output
from ..families.regions import Regions
from ..models.graph import AnchorDesign
from .model import Model, to_input


class Detector(Model):
    def __call__(self, image: ImageSource, threshold: float = THRESHOLD, max_iou: float = MAX_IOU) -> Detections:
        """The objects in an image, best first, in pixels of the upright image."""
        return self.run(image).detections(threshold, max_iou)

    @property
    def has_grid(self) -> bool:
        return self.network.design.has_grid

    @property
    def anchors(self) -> Anchors | None:
        design = self.network.design
        return design.layout(self.network.grid) if isinstance(design, AnchorDesign) else None

    def run(self, image: ImageSource) -> Output:
        """Run the network once, and keep all that it said."""
        design = self.network.design
        # A large JPEG file can be decoded at a fraction of its size. Only a resize that smooths does not notice.
        small, size = read_reduced(image, 3 * design.size if design.resize == "bicubic" else None)
        return self.read(self.predict(to_input(small, design)[None])[0], size)

    def look(self, image: ImageSource) -> Any:
        """`run`, for code that needs cells: it gives YOLOv1's `Look`, or from v2 on an `AnchorLook`."""
        if isinstance(output := self.run(image), Regions):
            raise InputError(f"{self.origin} is a two-stage detector: it has regions, and no cells to look into")
        return output

    def read(self, tensor: Tensor, size: Size) -> Output:
        """Give the network's output for an image of that size its meaning."""
        return self.network.design.read(tensor, self.network.grid, self.classes, size)

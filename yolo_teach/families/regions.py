"""One pass of a two-stage detector over one image: what `Look` is to YOLO."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..boxes import Detections, Size, area, unit_to_pixels
from .look import THRESHOLD, Output, check_share


@dataclass(frozen=True, eq=False, repr=False)
class Regions(Output):
    tensor: Tensor  # [R, 1 + C, 5] unit boxes and scores: each region as proposed, then as corrected for each class
    classes: tuple[str, ...]
    size: Size

    @property
    def proposals(self) -> Tensor:
        """The first stage's boxes [K, 4] in pixels, the most promising first. They have no class."""
        return unit_to_pixels(self.tensor[self.tensor[:, 0, 4] > 0, 0, :4], self.size)

    def candidates(self, threshold: float = THRESHOLD) -> Detections:
        """Each pair of a region and a class whose probability is above the threshold."""
        boxes, scores = unit_to_pixels(self.tensor[:, 1:, :4].clamp(0, 1), self.size), self.tensor[:, 1:, 4]
        region, label = torch.where((scores > check_share("the threshold", threshold)) & (area(boxes) > 0))
        return Detections(boxes[region, label], scores[region, label], label, self.classes)

    def __repr__(self) -> str:
        return f"Regions({len(self.proposals)} proposals, image {self.size[0]}×{self.size[1]})"

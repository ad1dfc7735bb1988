"""One pass of a network over one image, and each step from its tensor to detections."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..boxes import Detections, Size, area, nms, unit_to_pixels
from ..errors import InputError
from ..grid import Decoded, Grid

THRESHOLD = 0.2  # Darknet's settings for showing detections
MAX_IOU = 0.4


class Output:
    """What any detector said about one image."""

    tensor: Tensor
    classes: tuple[str, ...]
    size: Size

    def candidates(self, threshold: float = THRESHOLD) -> Detections:
        raise NotImplementedError

    def detections(self, threshold: float = THRESHOLD, max_iou: float = MAX_IOU) -> Detections:
        """The candidates that survive non-maximum suppression, best first."""
        return nms(self.candidates(threshold), check_share("the IoU limit of NMS", max_iou))


@dataclass(frozen=True, eq=False, repr=False)
class Look(Output):
    """Everything here is arithmetic on `tensor`: the network does not run again."""

    tensor: Tensor  # [S, S, 5B+C] as the network gave it
    grid: Grid
    classes: tuple[str, ...]
    size: Size  # of the upright image

    @cached_property
    def decoded(self) -> Decoded:
        return self.grid.decode(self.tensor)

    @cached_property
    def boxes(self) -> Tensor:
        """Every cell's boxes [S, S, B, 4] in pixels, cut off at the image's edges."""
        return unit_to_pixels(self.decoded.unit_boxes.clamp(0, 1), self.size)

    def candidates(self, threshold: float = THRESHOLD) -> Detections:
        """Each pair of a box and a class whose score, confidence × class probability, is above the threshold."""
        check_share("the threshold", threshold)
        boxes, scores = self.boxes.flatten(0, 2), self.decoded.scores.flatten(0, 2)  # [S·S·B, 4], [S·S·B, C]
        box, label = torch.where((scores > threshold) & (area(boxes) > 0)[:, None])
        return Detections(boxes[box], scores[box, label], label, self.classes)

    def best_cell(self) -> tuple[int, int]:
        """The (row, column) of the cell with the highest score."""
        return divmod(int(self.decoded.scores.amax(dim=(2, 3)).argmax()), self.grid.S)

    def check_cell(self, row: int, column: int) -> None:
        if row not in range(self.grid.S) or column not in range(self.grid.S):
            raise InputError(f"rows and columns run from 0 to {self.grid.S - 1}; there is no cell {row}, {column}")

    def __repr__(self) -> str:
        return f"Look({self.grid}, image {self.size[0]}×{self.size[1]})"


def check_share(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {value}")
    return value

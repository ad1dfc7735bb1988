"""A detector as one ONNX file, from pixels to boxes and scores."""

import json
from pathlib import Path

from torch import Tensor, nn, zeros

from ..errors import InputError
from ..models.fast import to_onnx
from ..system.files import atomically
from ..system.outputs import check_replaceable, own_files
from .detector import Detector

MAX_WEIGHTS = 500_000_000  # an ONNX file holds 2 GB


class Decoding(nn.Module):
    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.network = detector.network
        self.family = detector.family

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        output = self.network(pixels)
        predictions = self.family.decode(output)
        return output, predictions.unit_boxes, predictions.scores


def write_onnx(detector: Detector, path: Path) -> None:
    """The class names and the way of resizing go into the file's metadata. The threshold and NMS are the user's."""
    import onnx

    network = detector.network
    if not detector.family.exports:
        raise InputError(
            f"{detector.origin} is a two-stage detector, whose steps depend on the image; it does not export"
        )
    if sum(each.numel() for each in network.parameters()) > MAX_WEIGHTS:
        raise InputError(f"{detector.origin} is too large for an ONNX file")
    check_replaceable(path)
    example = zeros(1, 3, *network.design.input_size[::-1], device=network.device)
    model = onnx.load_from_string(to_onnx(Decoding(detector).eval(), example, ("output", "boxes", "scores")))
    onnx.helper.set_model_props(model, {"classes": json.dumps(detector.classes), "resize": network.design.resize})
    with own_files(path), atomically(path) as partial:
        partial.write_bytes(model.SerializeToString())

"""A detector as one ONNX file, from pixels to boxes and scores."""

import json
from pathlib import Path

from torch import Tensor, nn, zeros

from ..errors import InputError
from ..models.fast import to_onnx
from ..system.files import atomically
from .detector import Detector

MAX_WEIGHTS = 500_000_000  # an ONNX file holds 2 GB


class Decoding(nn.Module):
    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.network, self.anchors = detector.network, detector.anchors

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        output = self.network(pixels)
        if self.anchors:
            scores = output[..., 4:5].sigmoid() * self.anchors.class_probs(output[..., 5:])
            return output, self.anchors.unit_boxes(output[..., :4]), scores
        decoded = self.network.grid.decode(output)
        return output, decoded.unit_boxes.flatten(1, 3), decoded.scores.flatten(1, 3)


def write_onnx(detector: Detector, path: Path) -> None:
    """The class names and the way of resizing go into the file's metadata. The threshold and NMS are the user's."""
    import onnx

    network = detector.network
    if not network.design.exports:
        raise InputError(
            f"{detector.origin} is a two-stage detector, whose steps depend on the image; it does not export"
        )
    if sum(each.numel() for each in network.parameters()) > MAX_WEIGHTS:
        raise InputError(f"{detector.origin} is too large for an ONNX file")
    if path.exists():
        raise InputError(f"{path} exists already; choose another name")
    example = zeros(1, 3, *network.design.input_size[::-1], device=network.device)
    model = onnx.load_from_string(to_onnx(Decoding(detector).eval(), example, ("output", "boxes", "scores")))
    onnx.helper.set_model_props(model, {"classes": json.dumps(detector.classes), "resize": network.design.resize})
    with atomically(path) as partial:
        partial.write_bytes(model.SerializeToString())

"""Debian's Darknet through ctypes: the oracle of tests/darknet, and a peer in the benchmarks."""

import ctypes as c
import os
from pathlib import Path
from typing import Any

import numpy as np

LIBRARY = Path("/usr/lib/darknet/libdarknet.so")
CFGS = Path("/usr/share/darknet/cfg")
Floats = c.POINTER(c.c_float)


def _structure(**fields: Any) -> Any:
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


Image = _structure(w=c.c_int, h=c.c_int, channels=c.c_int, data=Floats)
Detection = _structure(box=c.c_float * 4, classes=c.c_int, prob=Floats, mask=Floats, objectness=c.c_float, sort=c.c_int)
Matrix = _structure(rows=c.c_int, cols=c.c_int, vals=c.POINTER(Floats))
Data = _structure(w=c.c_int, h=c.c_int, X=Matrix, y=Matrix, shallow=c.c_int, num_boxes=c.c_void_p, boxes=c.c_void_p)


def _call(name: str, returns: Any, *arguments: Any) -> Any:
    function = getattr(c.CDLL(str(LIBRARY)), name)
    function.restype = returns
    return function(*arguments)


def _pointer(array: np.ndarray) -> Any:
    return array.ctypes.data_as(Floats)


class Darknet:
    def __init__(self, cfg: Path, weights: Path) -> None:
        self.net = c.c_void_p(_call("load_network", c.c_void_p, os.fsencode(cfg), os.fsencode(weights), 0))

    def predict(self, rgb: np.ndarray, outputs: int, resize: str = "resize_image") -> np.ndarray:
        """The last layer's output for 8-bit pixels [H, W, 3], which Darknet resizes, or with letterbox_image pads."""
        planar = np.ascontiguousarray(rgb.transpose(2, 0, 1) / np.float32(255), np.float32)
        sides = [_call(f"network_{side}", c.c_int, self.net) for side in ("width", "height")]
        resized = _call(resize, Image, Image(rgb.shape[1], rgb.shape[0], 3, _pointer(planar)), *sides)
        output = np.ctypeslib.as_array(_call("network_predict", Floats, self.net, resized.data), (outputs,)).copy()
        _call("free_image", None, resized)
        return output

    def boxes(self, width: int, height: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
        """The last prediction decoded: centres and sizes [boxes, 4] in pixels, and scores [boxes, C]."""
        count, zero = c.c_int(), c.c_float(0)
        arguments = self.net, width, height, zero, zero, None, 0, c.byref(count)
        found = _call("get_network_boxes", c.POINTER(Detection), *arguments)[: count.value]
        return np.array([each.box[:] for each in found]), np.array([each.prob[:classes] for each in found])

    def train_step(self, pixels: np.ndarray, labels: Path, S: int, C: int, weights: Path) -> None:
        """One update on float32 pixels and a YOLO label file, which Darknet itself encodes; then save the weights."""
        truth, (zero, one) = np.zeros(S * S * (5 + C), np.float32), (c.c_float(0), c.c_float(1))
        _call("fill_truth_region", None, os.fsencode(labels), _pointer(truth), C, S, 0, zero, zero, one, one)
        self.update(pixels, truth, weights)

    def update(self, pixels: np.ndarray, truth: np.ndarray, weights: Path) -> float:
        """One update on a target in Darknet's own form. Returns the sum of the squared errors of its output."""
        inputs, targets = (Matrix(1, each.size, c.pointer(_pointer(each))) for each in (pixels, truth))
        cost = _call("train_network", c.c_float, self.net, Data(0, 0, inputs, targets))
        _call("save_weights", None, self.net, os.fsencode(weights))
        return cost

"""`export`: an ONNX file, or the files that Darknet runs."""

from argparse import Namespace
from pathlib import Path

from ..darknet.files import write_darknet
from ..errors import InputError
from ..inference.export import write_onnx
from .models import load_trained


def run(options: Namespace) -> int:
    out = Path(options.out)
    if out.suffix == ".onnx":
        write_onnx(load_trained(options), out)
        print(out)
    elif out.suffix == ".weights":
        detector = load_trained(options)
        print(*write_darknet(detector.network, detector.classes, out), sep="\n")
    else:
        raise InputError(f"--out must end in .onnx, or in .weights for Darknet's format; {out} does not")
    return 0

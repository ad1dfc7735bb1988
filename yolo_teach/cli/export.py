"""`export`: files that Darknet runs."""

from argparse import Namespace
from pathlib import Path

from ..darknet.files import write_darknet
from ..errors import InputError
from ..terminal import TRAINED, given
from ..zoo import load


def run(options: Namespace) -> int:
    if Path(options.out).suffix != ".weights":
        raise InputError(f"--out must end in .weights, for Darknet's format; {options.out} does not")
    detector = load(options.model, **given(options, *TRAINED))
    print(*write_darknet(detector.network, detector.classes, Path(options.out)), sep="\n")
    return 0

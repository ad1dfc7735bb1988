"""`data download` and `data shapes`."""

from argparse import Namespace
from pathlib import Path

from ..data.download import SOURCES, download
from ..data.reading import data_home
from ..data.shapes import Shapes
from ..terminal import given


def run(options: Namespace) -> int:
    if options.job == "shapes":
        shapes = Shapes(**given(options, "pixels", "size", "count", "overlap", "style"))
        shapes.write(Path(options.out), **given(options, "train", "val", "seed"))
        print(f"The shapes are in {options.out}")
    else:
        for name in options.names:
            print(SOURCES[name].terms)
            print(f"{name} is in {download(SOURCES[name], data_home())}")
    return 0

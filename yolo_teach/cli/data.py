"""`data check`, `convert`, `download` and `shapes`."""

import json
from argparse import Namespace
from functools import partial
from pathlib import Path

from ..darknet.project import write_project
from ..data.check import check_dataset, count_classes, lost_to_grid
from ..data.convert import convert
from ..data.download import SOURCES, download
from ..data.images import SUFFIXES, write_image
from ..data.locations import data_home
from ..data.shapes import Shapes
from ..errors import InputError
from ..models import later
from ..system.files import atomically
from ..system.outputs import check_replaceable, own_files
from ..system.terminal import given


def run(options: Namespace) -> int:
    return {"check": _check, "convert": _convert, "download": _download, "shapes": _shapes}[options.job](options) or 0


def _check(options: Namespace) -> int:
    """The exit status is 1 if `train` would refuse the data."""
    sheet = options.sheet and Path(options.sheet)
    if sheet and sheet.suffix.lower() not in SUFFIXES:
        raise InputError(f"--sheet must name an image, such as sheet.jpg; not {sheet}")
    if sheet:
        check_replaceable(sheet)
    checked = check_dataset(options.path, options.format)
    dataset = checked.dataset
    classes = count_classes(dataset)
    boxes = sum(classes.values())
    lost = {S: lost_to_grid(dataset, S) for S in options.grid}
    if options.json:
        about = {"format": checked.format, "images": len(dataset), "boxes": boxes, "classes": classes}
        splits = {name: len(part) for name, part in checked.parts.items()}
        print(json.dumps({**about, "splits": splits, "lost_to_grid": lost, "problems": checked.problems}))
    else:
        print(*checked.problems, checked, sep="\n")
        for S, count in lost.items():
            print(
                f"A grid of {S}×{S} loses {count} boxes ({count / max(boxes, 1):.1%}), which share a cell with another."
            )
    if sheet and dataset.samples:
        from ..plots import draw_sheet

        with own_files(sheet), atomically(sheet) as unfinished:
            write_image(unfinished, draw_sheet(dataset))
    return int(bool(checked.report.refused) or not dataset.samples)


def _convert(options: Namespace) -> None:
    odd = [each for each in options.rename if "=" not in each]
    if odd:
        raise InputError(f"--rename takes OLD=NEW, not {odd[0]}")
    rename = dict(each.split("=", 1) for each in options.rename)
    finish = (
        partial(write_project, later.design(options.model, **given(options, "size")))
        if options.to == "darknet"
        else None
    )
    notes = convert(options.path, options.out, options.to, rename, options.split, options.seed, finish, options.format)
    print(*notes, f"The data set is in {options.out}", sep="\n")
    if finish:
        print("To train with Darknet, run in that folder: darknet detector train obj.data obj.cfg")


def _download(options: Namespace) -> None:
    for name in options.names:
        print(SOURCES[name].terms)
        print(f"{name} is in {download(SOURCES[name], data_home())}")


def _shapes(options: Namespace) -> None:
    shapes = Shapes(**given(options, "pixels", "size", "count", "overlap", "style"))
    shapes.write(Path(options.out), **given(options, "train", "val", "seed"))
    print(f"The shapes are in {options.out}")

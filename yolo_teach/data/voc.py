"""Read the PASCAL VOC layout: JPEGImages/, one XML file a picture in Annotations/, lists in ImageSets/Main/."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import torch

from ..boxes import Size, Truth, area
from ..errors import InputError
from .dataset import Dataset, Sample
from .picture import find_pictures, picture_size

MAX_XML_BYTES = 10_000_000


class Labelled(NamedTuple):
    """One <object> of an XML file."""

    name: str
    box: list[float]
    difficult: bool


def voc_splits(root: Path) -> list[str]:
    """The names of the split lists, without the lists that VOC keeps for each class, like cat_train."""
    names = {path.stem for path in (root / "ImageSets" / "Main").glob("[!.]*.txt")}
    return sorted(name for name in names if "_" not in name or name.rpartition("_")[2] not in names)


def read_voc(root: Path, split: str | None) -> Dataset:
    """Pictures and labels are paired by file stem: the <filename> inside an XML file is too often stale."""
    pictures, annotations = defaultdict(list), {}
    for path in find_pictures(root / "JPEGImages"):
        pictures[path.stem].append(path)
    for path in (root / "Annotations").glob("[!.]*.[xX][mM][lL]"):
        annotations[path.stem] = path

    problems, found = [], []
    for stem in sorted({*annotations, *pictures}) if split is None else _read_list(root, split):
        if stem not in annotations or len(pictures[stem]) != 1:
            count = f"{len(pictures[stem])} pictures and {int(stem in annotations)} XML files"
            problems.append(f"{root}: {count} are named {stem}, instead of one each")
            continue
        stated_size, objects = read_xml(annotations[stem])
        try:
            size = picture_size(pictures[stem][0])
        except InputError as error:
            problems.append(str(error))
            continue
        if stated_size not in (None, size):
            problems.append(
                f"{annotations[stem]}: labelled at size {stated_size}, but the upright picture is {size}; "
                "was it resized or turned after labelling?"
            )
            continue
        found.append((stem, size, objects))

    classes = sorted({each.name for _, _, objects in found for each in objects})
    samples = []
    for stem, size, objects in found:
        truth = _truth(objects, size, classes)
        kept = truth[area(truth.boxes) > 0]
        if len(kept) < len(truth):
            problems.append(f"{annotations[stem]}: {len(truth) - len(kept)} of its boxes have no area in the picture")
        samples.append(Sample(pictures[stem][0], size, kept))
    return Dataset(tuple(samples), tuple(classes), split, tuple(problems))


def read_xml(path: Path) -> tuple[Size | None, list[Labelled]]:
    """The picture size that the file states, if any, and its objects."""
    if path.stat().st_size > MAX_XML_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_XML_BYTES // 10**6} MB for one picture's labels")
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        width, height = (round(_number(root, f"size/{side}", default="0")) for side in ("width", "height"))
        return (width, height) if width and height else None, [_labelled(each) for each in root.findall("object")]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not a usable VOC label file: {error}") from error


def _labelled(element: ElementTree.Element) -> Labelled:
    name = " ".join(element.findtext("name", "").split())
    if not name:
        raise ValueError("an <object> has no <name>")
    xmin, ymin, xmax, ymax = (_number(element, f"bndbox/{field}") for field in ("xmin", "ymin", "xmax", "ymax"))
    # VOC counts pixels from 1 and includes both ends: pixels 1 to 10 cover the stretch from 0 to 10.
    # Equal ends are a click with no drag in a labelling tool, and keep their zero area.
    box = [xmin - (xmax > xmin), ymin - (ymax > ymin), xmax, ymax]
    return Labelled(name, box, _number(element, "difficult", default="0") != 0)


def _number(element: ElementTree.Element, field: str, default: str = "") -> float:
    text = element.findtext(field, "").strip() or default
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ValueError(f"<{field}> should be a number, not {text!r}")


def _truth(objects: list[Labelled], size: Size, classes: list[str]) -> Truth:
    boxes = torch.tensor([each.box for each in objects]).view(-1, 4)
    return Truth(
        boxes=boxes.clamp(min=0).minimum(torch.tensor([*size, *size])),
        labels=torch.tensor([classes.index(each.name) for each in objects], dtype=torch.long),
        difficult=torch.tensor([each.difficult for each in objects], dtype=torch.bool),
    )


def _read_list(root: Path, split: str) -> list[str]:
    splits = voc_splits(root)
    if split not in splits:
        raise InputError(f"{root} has no split {split!r}; ImageSets/Main has: {', '.join(splits) or 'none'}")
    path = root / "ImageSets" / "Main" / f"{split}.txt"
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    return list(dict.fromkeys(line.strip() for line in lines if line.strip()))

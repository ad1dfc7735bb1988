"""CVAT's own export, "CVAT for images": one XML file for many images, with corners in pixels."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import Element

from ...errors import InputError
from .file_for_many import FileForMany
from .labels import Entry, Labelled, Report, box_around, to_name, to_number, to_size
from .places import SPLITS, Place
from .xml_files import XML_ERRORS, parse_xml, starts_with_tag

MAX_MEGABYTES = 500


class CvatLabels(FileForMany):
    format = "CVAT XML"
    key = "cvat"

    @classmethod
    def find(cls, place: Place) -> Self | None:
        stems = {image.stem for image in place.images}
        files = [path for path in place.main_files(".xml") if path.stem not in stems]
        files = [path for path in files if starts_with_tag(path, "annotations")]
        return cls(place, files) if files else None

    def splits_inside(self) -> set[str]:
        """A project's export gives each image's split."""
        subsets = {_subset(image) for path in self.files for image in _parsed(path).findall("image")}
        return set(filter(None, subsets)) or super().splits_inside()

    def rows(self, path: Path, split: str | None, report: Report) -> Iterator[tuple[str, Entry]]:
        root = _parsed(path)
        if root.find("track") is not None:
            raise InputError(f'{path}: this is "CVAT for video"; export the task as "CVAT for images"')
        for image in root.findall("image"):
            if split and not self.split_of[path] and _subset(image) not in (split, None):
                continue
            name = image.get("name", "")
            source = f"{path}, image {name:.80}"
            try:
                size = to_size(image.get("width"), image.get("height"))
                objects = [each for shape in image if (each := _labelled(shape, source, report))]
            except ValueError as error:
                report.refuse(f"{source}: {error}")
                continue
            yield f"{_subset(image) or '.'}/{name}", Entry(path, source, size, objects)


def _parsed(path: Path) -> Element:
    try:
        return parse_xml(path, MAX_MEGABYTES)
    except XML_ERRORS as error:
        raise InputError(f"{path}: not a usable CVAT file: {error}") from error


def _subset(image: Element) -> str | None:
    return SPLITS.get(image.get("subset", "").lower())


def _labelled(shape: Element, source: str, report: Report) -> Labelled | None:
    name = to_name(shape.get("label", ""))
    if shape.tag == "tag":  # a label for the whole image
        report.unread.add("tags")
        return None
    if shape.tag not in ("box", "polygon", "ellipse", "mask"):
        report.left_out.append(f"{source}: a <{shape.tag}> of {name:.40} has no bounding box")
        return None
    if not name:
        raise ValueError(f"a <{shape.tag}> has no label")
    return Labelled(name, _box(shape), False, source)


def _box(shape: Element) -> list[float]:
    def numbers(*fields: str) -> list[float]:
        return [to_number(shape.get(field), field) for field in fields]

    if shape.tag == "polygon":
        return box_around(shape.get("points", "").replace(";", ",").split(","))
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return [left, top, left + width, top + height]

    angle = math.radians(to_number(shape.get("rotation", 0), "rotation"))
    cos = abs(math.cos(angle))
    sin = abs(math.sin(angle))
    if shape.tag == "ellipse":
        x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
        across = math.hypot(rx * cos, ry * sin)
        down = math.hypot(rx * sin, ry * cos)
    else:
        x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
        x = (x1 + x2) / 2
        y = (y1 + y2) / 2
        across = ((x2 - x1) * cos + (y2 - y1) * sin) / 2
        down = ((x2 - x1) * sin + (y2 - y1) * cos) / 2
    return [x - across, y - down, x + across, y + down]

"""LabelMe's labels: a JSON file for each image, whose shapes are lists of points in pixels."""

import json
import math
from pathlib import Path
from typing import Any, Self

from ...errors import InputError
from ...system.files import read_text
from .file_per_image import FilePerImage
from .labels import Entry, Labelled, Report, box_around, to_name, to_size
from .places import Place

MAX_MEGABYTES = 200  # the file may hold a copy of its image


class LabelMeLabels(FilePerImage):
    format = "LabelMe JSON"
    key = "labelme"

    @classmethod
    def find(cls, place: Place) -> Self | None:
        files = [] if place.only else [path for path in place.ending(".json") if _looks_like_labelme(path)]
        return cls(place, files) if files else None

    def read_file(self, image: Path, path: Path, report: Report) -> Entry | None:
        source = str(path)
        try:
            content = json.loads(read_text(path, MAX_MEGABYTES))
            size = to_size(content.get("imageWidth"), content.get("imageHeight"))
            objects = []
            for number, shape in enumerate(content["shapes"], start=1):
                source = f"{path}, shape {number}"
                kind = shape.get("shape_type") or "polygon"
                if kind in ("point", "points", "line", "linestrip"):
                    report.left_out.append(f"{source}: a {kind} has no bounding box")
                else:
                    objects.append(_labelled(shape, kind, source))
            return Entry(image, str(path), size, objects)
        except InputError as error:
            report.refuse(str(error))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            report.refuse(f"{source}: not a usable LabelMe file: {error!s:.100}")
        return None


def _looks_like_labelme(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(100_000).replace(b"\0", b"")
    return b'"shapes"' in start and (b'"shape_type"' in start or b'"imagePath"' in start)


def _labelled(shape: dict[str, Any], kind: str, source: str) -> Labelled:
    name = to_name(shape.get("label") or "")
    if not name:
        raise ValueError("it has no label")
    box = box_around([number for point in shape["points"] for number in point])
    if kind == "circle":  # its centre, and a point on its edge
        x, y = shape["points"][0]
        radius = math.dist(*shape["points"])
        box = [x - radius, y - radius, x + radius, y + radius]
    return Labelled(name, box, shape.get("difficult") is True, source)

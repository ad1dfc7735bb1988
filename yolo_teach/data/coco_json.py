"""COCO's labels: one JSON file for many images, with boxes as left, top, width and height in pixels."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..system.files import read_text
from .dataset import Sample
from .labels import Entry, Labelled, Report, to_name, to_number
from .places import Place
from .tables import TableLabels

MAX_MEGABYTES = 1000
KNOWN = {"id", "image_id", "category_id", "bbox", "iscrowd", "area"}


class CocoLabels(TableLabels):
    format = "COCO JSON"

    @classmethod
    def find(cls, place: Place) -> "CocoLabels | None":
        files = place.main_files(".json")
        files = [path for path in files if path.name.startswith("instances")] or files  # beside captions and poses
        files = [path for path in files if path == place.only or _looks_like_coco(path)]
        return cls(place, files) if files else None

    def rows(self, path: Path, report: Report) -> Iterator[tuple[str, Entry]]:
        text = read_text(path, MAX_MEGABYTES)
        try:
            content = json.loads(text)
            entries = {str(each["id"]): (str(each["file_name"]), _entry(path, each)) for each in content["images"]}
            names = {str(each["id"]): to_name(str(each["name"])) for each in content["categories"]}
            annotations = list(content.get("annotations", []))
            # Roboflow lists the classes' common parent as if it were one of them.
            parents = {
                each.get("supercategory") for each in content["categories"] if each["name"] != each.get("supercategory")
            }
            used = {str(each.get("category_id")) for each in annotations}
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: not COCO's images, categories and annotations ({error!r:.100})") from error
        if len(entries) < len(content["images"]) or len(names) < len(content["categories"]):
            raise InputError(f"{path}: two images, or two categories, have the same id")
        listed = (name for key, name in names.items() if key in used or name not in parents)
        self.classes = tuple(dict.fromkeys([*self.classes, *listed]))

        for number, each in enumerate(annotations, 1):
            source = f"{path}, annotation {each.get('id', number)!s:.40}"
            report.unread.update(key for key in each.keys() - KNOWN if each[key])
            try:
                labelled = _labelled(each, names, source)
            except ValueError as error:
                report.refuse(f"{source}: {error}")
                continue
            if entry := entries.get(str(each.get("image_id"))):
                entry[1].objects.append(labelled)
            else:
                report.left_out.append(f"{source}: no image has its image_id")
        yield from entries.values()


def _looks_like_coco(path: Path) -> bool:
    if path.stat().st_size > MAX_MEGABYTES * 10**6:
        return True  # to be refused for its size
    content = path.read_bytes().replace(b"\0", b"")  # UTF-16 too, to be refused for that
    return b'"images"' in content and (b'"annotations"' in content or b'"categories"' in content)


def _entry(path: Path, image: dict[str, Any]) -> Entry:
    width, height = (round(to_number(image.get(side) or 0, side)) for side in ("width", "height"))
    return Entry(path, f"{path}, image {image['id']!s:.40}", (width, height) if width and height else None, [])


def _labelled(annotation: dict[str, Any], names: dict[str, str], source: str) -> Labelled:
    if not (name := names.get(str(annotation.get("category_id")))):
        raise ValueError("no category has its category_id")
    if not isinstance(box := annotation.get("bbox"), list) or len(box) != 4:
        raise ValueError("its bbox must be four numbers")
    x, y, width, height = (to_number(each, "bbox") for each in box)
    return Labelled(
        name, [x, y, x + width, y + height], bool(to_number(annotation.get("iscrowd") or 0, "iscrowd")), source
    )


def json_text(samples: Iterable[tuple[str, Sample]], classes: Sequence[str]) -> str:
    """Each sample comes with its file name. A difficult object becomes a crowd, which COCO excuses likewise."""
    images = []
    annotations: list[dict[str, Any]] = []
    for number, (name, sample) in enumerate(samples, 1):
        images.append({"id": number, "file_name": name, "width": sample.size[0], "height": sample.size[1]})
        for (x1, y1, x2, y2), label, difficult in sample.truth.rows():
            box = [round(each, 3) for each in (x1, y1, x2 - x1, y2 - y1)]
            about = {
                "category_id": label + 1,
                "bbox": box,
                "area": round(box[2] * box[3], 3),
                "iscrowd": int(difficult),
            }
            annotations.append({"id": len(annotations) + 1, "image_id": number, **about})
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, 1)]
    return json.dumps({"info": {}, "images": images, "categories": categories, "annotations": annotations})

"""COCO's labels: one JSON file for many images, with boxes as left, top, width and height in pixels."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from ...errors import InputError
from ...system.files import read_text, write_text
from ..dataset import Sample
from .file_for_many import FileForMany
from .labels import Entry, Labelled, Parts, Report, box_around, to_name, to_number, to_size
from .places import Place

MAX_MEGABYTES = 1000
KNOWN = {"id", "image_id", "category_id", "bbox", "iscrowd", "area"}


class CocoLabels(FileForMany):
    format = "COCO JSON"
    key = "coco"
    writes = True

    @classmethod
    def find(cls, place: Place) -> Self | None:
        files = [path for path in place.main_files(".json") if path == place.only or _looks_like_coco(path)]
        instances = [path for path in files if path.name.startswith("instances")]
        beside = [path for path in files if instances and path.name.startswith(("captions", "person_keypoints"))]
        files = [path for path in files if path not in beside]
        if not files:
            return None
        labels = cls(place, files)
        labels.unused += [f"{path}: not used, since the boxes are in {instances[0].name}" for path in beside]
        return labels

    def rows(self, path: Path, split: str | None, report: Report) -> Iterator[tuple[str, Entry]]:
        text = read_text(path, MAX_MEGABYTES)
        try:
            content = json.loads(text)
            entries = {str(each["id"]): (str(each["file_name"]), _entry(path, each)) for each in content["images"]}
            names = {str(each["id"]): to_name(str(each["name"])) for each in content["categories"]}
            annotations = list(content.get("annotations", []))
            # Roboflow lists the classes' common parent as if it were one of them.
            children = [each for each in content["categories"] if each["name"] != each.get("supercategory")]
            parents = {each.get("supercategory") for each in children}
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
            if str(each.get("image_id")) in entries:
                _, entry = entries[str(each.get("image_id"))]
                entry.objects.append(labelled)
            else:
                report.left_out.append(f"{source}: no image has its image_id")
        yield from entries.values()

    @classmethod
    def write(cls, root: Path, parts: Parts) -> None:
        for split, part in parts.items():
            text = json_text([(sample.path.name, sample) for sample in part], part.classes)
            write_text(root / "annotations" / f"instances_{split or 'all'}.json", text)


def _looks_like_coco(path: Path) -> bool:
    if path.stat().st_size > MAX_MEGABYTES * 10**6:
        return True  # to be refused for its size
    content = path.read_bytes().replace(b"\0", b"")  # UTF-16 too, to be refused for that
    return b'"images"' in content and (b'"annotations"' in content or b'"categories"' in content)


def _entry(path: Path, image: dict[str, Any]) -> Entry:
    return Entry(path, f"{path}, image {image['id']!s:.40}", to_size(image.get("width"), image.get("height")), [])


def _labelled(annotation: dict[str, Any], names: dict[str, str], source: str) -> Labelled:
    name = names.get(str(annotation.get("category_id")))
    if not name:
        raise ValueError("no category has its category_id")
    is_crowd = bool(to_number(annotation.get("iscrowd") or 0, "iscrowd"))
    return Labelled(name, _box(annotation), is_crowd, source)


def _box(annotation: dict[str, Any]) -> list[float]:
    """Its bbox; or, if it has none, the box around its polygons."""
    box = annotation.get("bbox")
    polygons = annotation.get("segmentation")
    has_polygons = isinstance(polygons, list) and polygons and all(isinstance(each, list) for each in polygons)
    if has_polygons and box in (None, [], [0, 0, 0, 0]):
        return box_around([number for polygon in annotation["segmentation"] for number in polygon])
    if not isinstance(box, list) or len(box) != 4:
        raise ValueError("its bbox must be four numbers")
    x, y, width, height = (to_number(each, "bbox") for each in box)
    return [x, y, x + width, y + height]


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

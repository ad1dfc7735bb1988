"""YOLO's labels: a text file for each image, with rows of class number, and normalised centre and size."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import yaml

from ...boxes import Size, Truth, pixels_to_unit, xyxy_to_cxcywh
from ...errors import InputError
from ...system.files import read_text, write_text
from .file_per_image import FilePerImage
from .labels import Entry, Labelled, Parts, Report, box_around, to_number
from .places import SPLITS, Place
from .yolo_settings import Settings, is_name_file, lists_images

MAX_CLASSES = 10_000


class Row(NamedTuple):
    label: int
    values: list[float]
    source: str


class YoloLabels(FilePerImage):
    format = "YOLO txt"
    key = "yolo"
    writes = True
    holds_difficult = False

    def __init__(self, place: Place, settings: Settings, listed: dict[str, list[Path]]) -> None:
        stems = {image.stem for image in place.images}
        files = [path for path in place.ending(".txt") if not is_name_file(path)]
        super().__init__(place, [path for path in files if path.stem in stems or not _is_other_text(path)], listed)
        self.settings = settings
        self.missing = settings.missing
        self.listed = {image for images in listed.values() for image in images}
        self._rows: dict[Path, tuple[list[Row], list[str]]] = {}

    @classmethod
    def find(cls, place: Place) -> Self | None:
        if place.only and place.only.suffix.lower() not in (".yaml", ".yml", ".data"):
            return None
        if not place.only and not place.ending(".txt", ".yaml", ".yml", ".data"):
            return None
        settings = Settings(place)
        listed = settings.listed()
        inside = set(place.images)
        outside = [image for images in listed.values() for image in images if image not in inside]
        if outside:
            label_files = [path for image in outside for path in _usual_label_files(image) if path.is_file()]
            place = Place(place.root, [*outside, *label_files], place.only)
        labels = cls(place, settings, listed)
        if labels.label_file or labels.pairs.contested:
            return labels
        if place.only:
            settings.names([])  # a fault in the file that the user named is the likelier cause
        if place.only and settings.missing:
            raise InputError(settings.missing[0][1])
        return None

    def entries(self, split: str | None, report: Report) -> Iterator[Entry]:
        self.classes = tuple(dict.fromkeys(name for names in self.names.values() for name in names.values()))
        return super().entries(split, report)

    def without_file(self, image: Path, report: Report) -> Entry | None:
        if self.listed and image not in self.listed:
            report.warnings.append(f"{image}: it has no label file and is in no split, so it is not used")
            return None
        report.warnings.append(f"{image}: it has no label file, so it counts as showing no object")
        return Entry(image, str(image), None, [])

    def read_file(self, image: Path, path: Path, report: Report) -> Entry:
        names = self.names.get(path.parent) or next(iter(self.names.values()))
        rows, refusals = self.rows_of(path)
        for refusal in refusals:
            report.refuse(refusal)
        objects = []
        for row in rows:
            try:
                if row.label not in names:
                    raise ValueError(f"class {row.label} has no name; there are {len(names)}, counted from 0")
                objects.append(Labelled(names[row.label], self._box(row, report), False, row.source))
            except ValueError as error:
                report.refuse(f"{row.source}: {error}")
        if any(len(row.values) == 5 for row in rows):
            report.warnings.append(f"{path}: its rows have a sixth field, such as a score, which is ignored")
        return Entry(image, str(path), None, objects, normalised=True)

    def rows_of(self, path: Path) -> tuple[list[Row], list[str]]:
        if path not in self._rows:
            self._rows[path] = _read_rows(path)
        return self._rows[path]

    @cached_property
    def names(self) -> dict[Path, dict[int, str]]:
        """With no names, each number up to the highest is a class, so that all keep their numbers."""
        names = self.settings.names(self.files)
        if any(names.values()):
            return names
        highest = max((row.label for row in self._all_rows()), default=-1)
        return {self.place.root: {label: f"class {label}" for label in range(highest + 1)}}

    @cached_property
    def long_rows(self) -> str:
        """What rows of more than six fields are: "keypoints" after a box, "polygons", or "unclear"."""
        if "kpt_shape" in self.settings.values or self.settings.values.get("task") == "pose":
            return "keypoints"
        rows = [row.values for row in self._all_rows() if len(row.values) > 5]
        if self.settings.values.get("task") in ("segment", "obb") or len(set(map(len, rows))) > 1:
            return "polygons"
        if all(_has_visibility_flags(values) for values in rows):
            return "keypoints"
        return "unclear" if sum(map(_could_be_keypoints, rows)) >= 0.8 * len(rows) else "polygons"

    def _all_rows(self) -> Iterator[Row]:
        return (row for path in self.label_file.values() for row in self.rows_of(path)[0])

    def _box(self, row: Row, report: Report) -> list[float]:
        values = row.values
        if len(values) > 5 and self.long_rows == "unclear":
            raise ValueError(
                "this may be a polygon, or a box followed by keypoints. Say which in the data set's data.yaml: "
                "`task: segment` or `task: pose`"
            )
        if len(values) > 5:
            report.unread.add(self.long_rows)
        is_polygon = len(values) > 5 and self.long_rows == "polygons"
        values = values if is_polygon else values[:4]
        if len(values) % 2:
            raise ValueError(f"it has {1 + len(values)} fields, not the five of class, x, y, width and height")
        if max(values) > 1.5:
            raise ValueError(f"{max(values):g} looks like pixels; a row holds normalised coordinates, from 0 to 1")
        if is_polygon:
            return box_around(values)
        x, y, width, height = values
        return [x - width / 2, y - height / 2, x + width / 2, y + height / 2]

    @classmethod
    def write(cls, root: Path, parts: Parts) -> None:
        _write_label_files(root, parts)
        classes = next(iter(parts.values())).classes
        write_text(root / "classes.txt", "".join(f"{name}\n" for name in classes))
        if "" not in parts:
            write_text(root / "data.yaml", yaml_text(list(parts), classes))


class DarknetLabels(YoloLabels):
    """The same, written with a list of images for each split. `darknet/project.py` adds the rest of a project."""

    key = "darknet"
    reads = False

    @classmethod
    def write(cls, root: Path, parts: Parts) -> None:
        _write_label_files(root, parts)
        for split, part in parts.items():
            write_text(root / f"{split}.txt", "".join(f"{each.path.relative_to(root).as_posix()}\n" for each in part))


def _read_rows(path: Path) -> tuple[list[Row], list[str]]:
    """The file's rows, and a line for each that is not a class and some numbers."""
    try:
        lines = read_text(path, max_megabytes=10).splitlines()
    except InputError as error:
        return [], [str(error)]
    rows = []
    refusals = []
    for number, line in enumerate(lines, start=1):
        if line.strip(" \t,;"):
            try:
                rows.append(_row(line, f"{path}, line {number}"))
            except ValueError as error:
                refusals.append(f"{path}, line {number}: {error}")
    return rows, refusals


def _row(line: str, source: str) -> Row:
    fields = line.replace(";", " ").split()
    if len(fields) < 5 or any(each.endswith(",") for each in fields):  # otherwise a comma is a decimal one
        fields = line.replace(",", " ").split()
    label, *values = (to_number(each.replace(",", "."), "each field") for each in fields)
    if not label.is_integer() or not 0 <= label < MAX_CLASSES:
        raise ValueError(f"the class must be a whole number from 0 up, not {fields[0]}")
    if len(values) < 4:
        raise ValueError(f"it has {len(fields)} fields, not the five of class, x, y, width and height")
    return Row(int(label), values, source)


def _has_visibility_flags(values: list[float]) -> bool:
    """As keypoints of x, y and 0, 1 or 2 have."""
    flags = values[6::3]
    is_polygon_too = len(values) % 2 == 0 and 2 not in flags
    return (len(values) - 4) % 3 == 0 and set(flags) <= {0, 1, 2} and not is_polygon_too


def _could_be_keypoints(values: list[float]) -> bool:
    """Whether the first four numbers make a box within the image, which holds most of the points that follow."""
    x, y, width, height = values[:4]
    step = 3 if (len(values) - 4) % 3 == 0 and set(values[6::3]) <= {0, 1} else 2
    points = [point for point in zip(values[4::step], values[5::step], strict=False) if any(point)]
    inside = [abs(across - x) <= 0.6 * width and abs(down - y) <= 0.6 * height for across, down in points]
    fits = abs(x - 0.5) + width / 2 <= 0.52 and abs(y - 0.5) + height / 2 <= 0.52
    return fits and 2 * sum(inside) >= len(inside)


def _is_other_text(path: Path) -> bool:
    name = path.name.lower()
    return name.partition(".")[0] in ("readme", "license", "licence", *SPLITS) or lists_images(path)


def _usual_label_files(image: Path) -> set[Path]:
    """Beside the image, or where the last `images` in its path is `labels`."""
    folder = Path(re.sub(r"(.*)\b(images|JPEGImages)\b", r"\1labels", str(image.parent)))
    return {image.with_suffix(".txt"), folder / f"{image.stem}.txt"}


def _write_label_files(root: Path, parts: Parts) -> None:
    for split, part in parts.items():
        for sample in part:
            write_text(root / "labels" / split / f"{sample.path.stem}.txt", txt_text(sample.size, sample.truth))


def txt_text(size: Size, truth: Truth) -> str:
    boxes = xyxy_to_cxcywh(pixels_to_unit(truth.boxes.double(), size))
    rows = zip(truth.labels.tolist(), boxes.tolist(), strict=True)
    return "".join(f"{label} {x:.8f} {y:.8f} {width:.8f} {height:.8f}\n" for label, (x, y, width, height) in rows)


def yaml_text(splits: Sequence[str], classes: Sequence[str]) -> str:
    settings = {**{split: f"images/{split}" for split in splits}, "nc": len(classes), "names": list(classes)}
    return yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)

"""YOLO's labels: a text file for each image, with rows of class number, centre and size in shares of the image.

The class names and the splits come from a yaml, from Darknet's .data, or from a file of names and the folders.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..boxes import Size, Truth, pixels_to_unit, xyxy_to_cxcywh
from ..errors import InputError
from ..system.files import read_lines, read_text
from .labels import Entry, Labelled, Labels, Report, to_name, to_number
from .places import SPLITS, Place, locate

MAX_CLASSES = 10_000
NAME_FILES = ("classes.txt", "labels.txt", "names.txt", "obj.txt", "class_names.txt", "_darknet.labels")


class YoloLabels(Labels):
    format = "YOLO txt"

    def __init__(self, place: Place, config: Path | None, settings: dict[str, Any]) -> None:
        self.missing: list[str] = []
        home = config.parent if config else place.root
        stated = settings.get("path")
        bases = [home, home.absolute().parent]
        if isinstance(stated, str) and (home / stated).is_dir():
            bases.insert(0, home / stated)
        if not config:  # lists such as train.txt need no .data to name them
            lists = [path for path in place.main_files(".txt") if path.stem.lower() in SPLITS and _lists_images(path)]
            settings = {path.stem.lower(): str(path.relative_to(home)) for path in lists}
        listed = {SPLITS[key]: self._listed(value, config, bases) for key, value in settings.items() if key in SPLITS}

        outside = {path.parent for paths in listed.values() for path in paths} - {each.parent for each in place.files}
        self.place = place = Place(place.root, *outside, *map(_label_folder, outside)) if outside else place
        self.members = {split: paths for split, paths in listed.items() if paths}
        for image in () if self.members else place.images:
            if split := place.split_of(image):
                self.members.setdefault(split, []).append(image)
        self.splits = sorted(self.members)

        self.paired, unpaired = place.pair(place.ending(".txt"))
        self.unpaired = {path: found for path, found in unpaired.items() if _is_label_file(path)}
        self.names = _names(settings.get("names"), config, bases, place)
        self.classes = tuple(dict.fromkeys(name for names in self.names.values() for name in names.values()))
        self.has_poses = "kpt_shape" in settings

    @classmethod
    def with_config(cls, place: Place) -> "YoloLabels | None":
        configs = {path: _settings(path) for path in place.main_files(".yaml", ".yml", ".data")}
        configs = {path: each for path, each in configs.items() if "names" in each or "train" in each}
        configs = {path: each for path, each in configs.items() if path.parent == place.root} or configs
        if (
            len({(path.parent, path.suffix == ".data") for path in configs}) < len(configs)
            or len({path.parent for path in configs}) > 1
        ):
            raise InputError(f"{place.root} holds several data sets; name one of: {', '.join(map(str, configs))}")
        return next((cls(place, path, settings) for path, settings in configs.items()), None)

    @classmethod
    def without_config(cls, place: Place) -> "YoloLabels | None":
        return cls(place, None, {}) if any(place.pair(place.ending(".txt"))[0].values()) else None

    def _listed(self, value: object, config: Path | None, bases: list[Path]) -> list[Path]:
        """The images of a split, which is a folder, a file that lists them, or several of either."""
        images: list[Path] = []
        for text in (
            each for each in (value if isinstance(value, list) else [value]) if each and isinstance(each, str)
        ):
            if not (path := locate(text, bases)):
                self.missing.append(f"{config}: there is no {text}, nor any tail of that path")
            elif path.is_dir():
                images += Place(path).images
            else:
                for number, line in enumerate(read_text(path).splitlines(), 1):
                    if line.strip() and (image := locate(line, [path.parent, *bases])):
                        images.append(image)
                    elif line.strip():
                        self.missing.append(f"{path}, line {number}: there is no image {line.strip()}")
        return list(dict.fromkeys(images))

    def images(self, split: str) -> list[Path]:
        return self.members[split]

    def entries(self, split: str | None, report: Report) -> Iterator[Entry]:
        report.left_out += self.missing
        for label, found in self.unpaired.items():
            if split is None or self.place.split_of(label) in (split, None):
                report.left_out.append(f"{label}: {len(found)} images have its name, instead of one")
        unclear = {image for found in self.unpaired.values() for image in found}
        listed = {image for paths in self.members.values() for image in paths}
        for image in self.members[split] if split else self.place.images:
            labels = self.paired.get(image, [])
            if len(labels) > 1:
                report.left_out.append(f"{image}: it has several label files: {', '.join(map(str, labels))}")
            elif labels:
                yield Entry(image, str(labels[0]), None, list(self._objects(labels[0], report)), in_shares=True)
            elif image not in unclear and (image in listed or not listed):
                report.remarks.append(f"{image}: it has no label file, so it counts as showing no object")
                yield Entry(image, str(image), None, [])

    def _objects(self, path: Path, report: Report) -> Iterator[Labelled]:
        names = self.names.get(path.parent) or next(iter(self.names.values()), None)
        try:
            lines = read_text(path, max_megabytes=10).splitlines()
        except InputError as error:
            return report.refuse(str(error))
        for number, line in enumerate(lines, 1):
            if line.strip(" \t,;"):
                try:
                    label, box = self._row(line, report)
                    if names and label not in names:
                        raise ValueError(f"class {label} has no name; there are {len(names)}, counted from 0")
                    yield Labelled(names[label] if names else f"class {label}", box, False, f"{path}, line {number}")
                except ValueError as error:
                    report.refuse(f"{path}, line {number}: {error}")

    def _row(self, line: str, report: Report) -> tuple[int, list[float]]:
        fields = line.replace(";", " ").split()
        if len(fields) < 5 or any(each.endswith(",") for each in fields):  # otherwise a comma is a decimal one
            fields = line.replace(",", " ").split()
        label, *values = (to_number(each.replace(",", "."), "each field") for each in fields)
        if not label.is_integer() or not 0 <= label < MAX_CLASSES:
            raise ValueError(f"the class must be a whole number from 0 up, not {fields[0]}")
        if self.has_poses and values[4:]:
            values = values[:4]
            report.unread.add("keypoints")
        if len(values) < 4 or len(values) % 2:
            raise ValueError(f"it has {len(fields)} fields, not the five of class, x, y, width and height")
        if max(values) > 1.5:
            raise ValueError(f"{max(values):g} looks like pixels; a row holds shares of the image, from 0 to 1")
        if len(values) > 4:
            report.unread.add("polygons")
            return int(label), [min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])]
        x, y, width, height = values
        return int(label), [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


def _settings(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".data":
        pairs = (line.partition("#")[0].partition("=") for line in read_text(path, max_megabytes=1).splitlines())
        return {key.strip().lower(): value.strip() for key, _, value in pairs}
    try:  # this loader builds nothing but text, so a class named "no" or "007" stays as it is
        settings = yaml.load(read_text(path, max_megabytes=1), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {to_name(str(error))}") from error
    return settings if isinstance(settings, dict) else {}


def _names(stated: object, config: Path | None, bases: list[Path], place: Place) -> dict[Path, dict[int, str]]:
    """The names by class number, for each folder that has a list of them."""
    if config and isinstance(stated, list | dict):
        rows = stated if isinstance(stated, dict) else {str(number): name for number, name in enumerate(stated)}
        if not all(
            key.isdecimal() and len(key) < 6 and isinstance(name, str) and name.strip() for key, name in rows.items()
        ):
            raise InputError(f"{config}: names must be a list of names, or have a name for each number")
        return {config.parent: dict(sorted((int(key), to_name(name)) for key, name in rows.items()))}
    named = locate(stated, bases) if stated and isinstance(stated, str) else None
    files = [path for path in place.files if path.name.lower() in NAME_FILES or path.suffix.lower() == ".names"]
    files = [named] if named and named.is_file() else files
    if stated and not files:
        raise InputError(f"{config}: there is no file of class names, {stated}")
    names = {path: dict(enumerate(map(to_name, read_lines(path)))) for path in files}
    folders = {path.parent for path in place.ending(".txt") if _is_label_file(path)}
    if len(set(map(repr, names.values()))) > 1 and sorted(path.parent for path in files) != sorted(folders):
        raise InputError(f"these files name the classes differently; keep one: {', '.join(map(str, files))}")
    return {path.parent: each for path, each in names.items()}


def _lists_images(path: Path) -> bool:
    return bool(re.search(r"\.[a-zA-Z]{3,4}\s*$", read_text(path)))


def _is_label_file(path: Path) -> bool:
    name = path.name.lower()
    return not (name in NAME_FILES or name.startswith(("readme", "licen")) or name.removesuffix(".txt") in SPLITS)


def _label_folder(images: Path) -> Path:
    """By custom, the path's last `images` becomes `labels`."""
    return Path(re.sub(r"(.*)\b(images|JPEGImages)\b", r"\1labels", str(images)))


def txt_text(size: Size, truth: Truth) -> str:
    rows = zip(truth.labels.tolist(), xyxy_to_cxcywh(pixels_to_unit(truth.boxes.double(), size)).tolist(), strict=True)
    return "".join(f"{label} {x:.8f} {y:.8f} {width:.8f} {height:.8f}\n" for label, (x, y, width, height) in rows)


def yaml_text(splits: Sequence[str], classes: Sequence[str]) -> str:
    settings = {**{split: f"images/{split}" for split in splits}, "nc": len(classes), "names": list(classes)}
    return yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)

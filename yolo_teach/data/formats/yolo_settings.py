"""What goes with YOLO's text files: the class names and the splits, from a yaml, a .data file, or lists."""

import os
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from ...errors import InputError
from ...system.files import read_lines, read_text
from ..images import SUFFIXES, find_images
from .labels import to_name
from .pairing import named, pair
from .places import SPLITS, Place, locate

NAME_FILES = ("classes.txt", "labels.txt", "names.txt", "obj.txt", "class_names.txt", "_darknet.labels")
MAX_DEPTH = 3  # at which a settings file is looked for


class Settings:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.file, self.values = _find(place)
        self.home = self.file.parent if self.file else place.root
        self.missing: list[tuple[str, str]] = []  # a split, and a line on something that it lists in vain
        if self.file is None:  # lists such as train.txt need no .data to name them
            lists = [path for path in place.main_files(".txt") if path.stem.lower() in SPLITS and lists_images(path)]
            for path in lists:
                self.values.setdefault(SPLITS[path.stem.lower()], []).append(str(path.relative_to(self.home)))
        self.paths = {SPLITS[key]: _as_list(value) for key, value in self.values.items() if key in SPLITS}
        self.bases = self._bases()

    def listed(self) -> dict[str, list[Path]]:
        """Each split's images. A split is a folder, a file that lists them, or several of either."""
        listed = {}
        for split, texts in self.paths.items():
            images = [image for text in texts for image in self._images(split, text)]
            if images:
                listed[split] = list(dict.fromkeys(images))
        return listed

    def names(self, label_files: list[Path]) -> dict[Path, dict[int, str]]:
        """The class names by number, for each folder that has a list of them."""
        stated = self.values.get("names")
        names = self._stated_names(stated) if isinstance(stated, list | dict) else self._name_files(stated, label_files)
        count = self.values.get("nc") or self.values.get("classes")
        for each in names.values():
            if isinstance(count, str) and count != str(len(each)):
                shown = ", ".join(map(repr, each.values()))
                raise InputError(
                    f"{self.file} says that there are {count} classes, but names {len(each)}: {shown:.200}"
                )
        return names

    def _bases(self) -> list[Path]:
        """The folders that its paths may start from."""
        stated = self.values.get("path")
        if isinstance(stated, str) and os.path.isdir(self.home / stated):  # noqa: PTH112
            return [self.home / stated, self.home]
        # Roboflow writes ../train for ./train. Then none of its paths leads outside.
        texts = [text for each in self.paths.values() for text in each]
        if any(text.startswith("../") and os.path.exists(self.home / text[3:]) for text in texts):  # noqa: PTH110
            return []
        if self.file and self.file.suffix.lower() == ".data":  # Darknet runs one folder up
            inside = any(locate(text, self.home, [self.home]) for text in texts)
            return [self.home] if inside else [self.home, self.home.absolute().parent]
        return [self.home]

    def _images(self, split: str, text: str) -> list[Path]:
        path = locate(text, self.home, self.bases)
        if path is None:
            self.missing.append((split, f"{self.file}: the split {split} is missing: there is no {text}"))
            return []
        if path.is_dir():
            return [image for image in find_images(self.place.own(path)) if not image.name.endswith(".boxed.jpg")]

        lines = read_lines(path)
        wanted = [named(self.place, self.place.root / path.name, line) for line in lines]
        pairs = pair(self.place, wanted)
        images = []
        for line, each in zip(lines, wanted, strict=True):
            exact = [base / PureWindowsPath(line).as_posix() for base in (path.parent, *self.bases)]
            existing = [self.place.own(Path(os.path.normpath(image))) for image in exact if os.path.isfile(image)]  # noqa: PTH113
            image = pairs.images.get(each) or next(iter(existing), None)
            if image:
                images.append(image)
            else:
                self.missing.append((split, f"{path}, {line}: {pairs.problems[each]}"))
        return images

    def _stated_names(self, stated: list[Any] | dict[str, Any]) -> dict[Path, dict[int, str]]:
        rows = stated if isinstance(stated, dict) else {str(number): name for number, name in enumerate(stated)}
        for key, name in rows.items():
            if not (key.isdecimal() and len(key) < 6 and isinstance(name, str) and name.strip()):
                raise InputError(f"{self.file}: names must be a list of names, or have a name for each number")
        return {self.home: dict(sorted((int(key), to_name(name)) for key, name in rows.items()))}

    def _name_files(self, stated: str | None, label_files: list[Path]) -> dict[Path, dict[int, str]]:
        own = locate(stated, self.home, self.bases) if stated else None
        files = [own] if own and own.is_file() else [path for path in self.place.files if is_name_file(path)]
        if stated and not files:
            raise InputError(f"{self.file}: there is no file of class names, {stated}")
        names = {path: _read_names(path) for path in files}
        one_in_each_folder = sorted(path.parent for path in files) == sorted({path.parent for path in label_files})
        if len(set(map(repr, names.values()))) > 1 and not one_in_each_folder:
            raise InputError(f"these files name the classes differently; keep one: {', '.join(map(str, files))}")
        return {path.parent: each for path, each in names.items()}


def is_name_file(path: Path) -> bool:
    return path.name.lower() in NAME_FILES or path.suffix.lower() == ".names"


def _read_names(path: Path) -> dict[int, str]:
    lines = read_text(path).strip().splitlines()
    if not all(map(str.strip, lines)):
        raise InputError(f"{path}: it has a blank line between two names, so their numbers are unclear")
    return dict(enumerate(map(to_name, lines)))


def _find(place: Place) -> tuple[Path | None, dict[str, Any]]:
    """The one settings file; those in the root come first. A yaml and a .data may stand side by side."""
    files = place.main_files(".yaml", ".yml", ".data")
    found = {path: _read(path) for path in files if len(path.parts) - len(place.root.parts) <= MAX_DEPTH}
    found = {path: values for path, values in found.items() if _is_for_data(path, values)}
    found = {path: values for path, values in found.items() if path.parent == place.root} or found
    kinds = {path.suffix == ".data" for path in found}
    if len(kinds) < len(found) or len({path.parent for path in found}) > 1:
        raise InputError(f"{place.root} holds several data sets; name one of: {', '.join(map(str, found))}")
    return next(iter(found.items()), (None, {}))


def _is_for_data(path: Path, values: dict[str, Any]) -> bool:
    return "names" in values or "train" in values or (path.stem == "data" and bool({"task", "kpt_shape"} & set(values)))


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path, max_megabytes=1)
    if path.suffix.lower() == ".data":
        pairs = (line.partition("#")[0].partition("=") for line in text.splitlines())
        return {key.strip().lower(): value.strip() for key, _, value in pairs}
    try:  # this loader builds nothing but text, so a class named "no" or "007" stays as it is
        values = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {to_name(str(error))}") from error
    return {str(key).lower(): value for key, value in values.items()} if isinstance(values, dict) else {}


def _as_list(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if each and isinstance(each, str) and each not in ("null", "~")]


def lists_images(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first, _, _ = file.read(5000).lstrip().partition("\n")
    return Path(first.strip()).suffix.lower() in SUFFIXES

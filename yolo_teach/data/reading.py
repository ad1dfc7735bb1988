"""Find a data set on disk, tell its layout, and read it."""

import logging
import operator
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import InputError
from ..system.files import lock_for
from .class_folders import read_class_folders
from .coco_json import CocoLabels
from .csv_labels import CsvLabels
from .dataset import Dataset
from .download import BY_HAND, SOURCES, is_whole
from .labels import Labels, Report
from .people_art import PeopleArtLabels
from .places import SPLITS, Place
from .shapes import Shapes
from .voc import VocLabels
from .yolo_txt import YoloLabels

MAIN_FILES = (".csv", ".tsv", ".json", ".yaml", ".yml", ".data")
log = logging.getLogger(__name__)
Where = str | os.PathLike[str]


def data_home() -> Path:
    """Where data sets live: $YOLO_TEACH_DATA, or the user's cache folder."""
    folder = os.environ.get("YOLO_TEACH_DATA") or user_cache_path("yolo_teach", appauthor=False) / "data"
    return Path(folder).expanduser()


def read_dataset(path: Where, split: str | None = None) -> Dataset:
    """Read one split of a data set, or with no split all of it. Whatever is left out is logged, a line each.

    `path` is a folder; a CSV, COCO JSON, yaml or .data file; or a name, such as shapes, raccoon or voc2007+voc2012.
    """
    return _reported(reduce(operator.add, [_read(folder, split) for folder in _folders(path)]), path)


def read_for_classifier(path: Where, split: str | None = None) -> Dataset:
    """A detection data set, whose objects will be cut out, or else a folder of images for each class."""
    folder = _folders(path)[0]
    if _find(folder):
        return read_dataset(path, split or choose_split(path, ["train", "trainval"]))
    return _reported(read_class_folders(folder / split if split else folder), path)


def choose_split(path: Where, preferred: Sequence[str]) -> str | None:
    """The first of the preferred splits that the data set has, or None if it is not split at all."""
    splits = open_labels(_folders(path)[0]).splits
    chosen = next(filter(None, (_own_name(split, splits) for split in preferred)), None)
    if splits and chosen is None:
        raise InputError(f"{path} has no split {' or '.join(preferred)}; name one with --split: {', '.join(splits)}")
    return chosen


def open_labels(path: Where) -> Labels:
    folder, *others = _folders(path)
    if others:
        raise InputError(f"{path}: name one data set at a time")
    labels = _find(folder) or CsvLabels.find(_place(folder), any_csv=True)
    if not labels:
        raise InputError(f"{folder}: no labels for its images: not a VOC data set, and no YOLO txt, COCO JSON or CSV")
    return labels


def _read(folder: Path, split: str | None) -> Dataset:
    labels, report = open_labels(folder), Report()
    if split is not None and not _own_name(split, labels.splits):
        raise InputError(f"{folder} has no split {split!r}; it has: {', '.join(labels.splits) or 'none'}")
    dataset = labels.read(split and _own_name(split, labels.splits), report)
    if bare := [remark for remark in report.remarks if "no label file" in remark]:
        log.warning("%s%s", bare[0], f" (and {len(bare) - 1} more: run data check)" if bare[1:] else "")
    return dataset


def _own_name(split: str, splits: list[str]) -> str | None:
    """What this data set calls that split: val and valid are one."""
    return (
        split
        if split in splits
        else next((each for each in splits if SPLITS.get(each, each) == SPLITS.get(split)), None)
    )


def _find(path: Path) -> Labels | None:
    """If a folder has labels in several formats, the first of these counts."""
    for pattern in ("JPEGImages", "[!.]*/JPEGImages", "VOCdevkit/*/JPEGImages"):
        roots = [each.parent for each in sorted(path.glob(pattern)) if (each.parent / "Annotations").is_dir()]
        if len(roots) > 1:
            raise InputError(f"{path} holds several data sets; name one of: {', '.join(map(str, roots))}")
        if roots and (art := PeopleArtLabels(roots[0])).splits:
            return art
        if roots:
            return VocLabels(Place(roots[0] / "JPEGImages", roots[0] / "Annotations"), roots[0])
    place = _place(path)
    finders = (CsvLabels.find, YoloLabels.with_config, CocoLabels.find, VocLabels.find, YoloLabels.without_config)
    return next(filter(None, (find(place) for find in finders)), None)


def _place(path: Path) -> Place:
    """A single file's images lie below its folder, or in the usual folders beside that."""
    if path.is_dir():
        return Place(path)
    home, usual = path.absolute().parent, ("images", "JPEGImages", *SPLITS)
    beside = (each for each in home.parent.iterdir() if each.name.rstrip("0123456789") in usual)
    outside = [] if path.suffix.lower() in (".yaml", ".yml", ".data") or Place(home).images[1:] else sorted(beside)
    return Place(home, *outside, only=path.absolute())


def _reported(dataset: Dataset, path: Where) -> Dataset:
    for problem in dataset.problems:
        log.warning("Left out: %s", problem)
    if not dataset.samples:
        raise InputError(f"{path}: no usable labelled image")
    return dataset


def _folders(path: Where) -> list[Path]:
    """A folder that exists comes first, then a name, then a folder in the data folder."""
    folder, names = Path(path).expanduser(), str(path).split("+")
    if folder.is_dir() or (folder.is_file() and folder.suffix.lower() in MAIN_FILES):
        return [folder]
    if all(name in SOURCES for name in names):
        if missing := [name for name in names if not is_whole(SOURCES[name], data_home())]:
            command = f"python -m yolo_teach data download {' '.join(missing)}"
            raise InputError(f"not in {data_home()} yet, or only in part; run: {command}")
        return [data_home() / SOURCES[name].folder for name in names]
    folder = data_home() / folder
    if names == ["shapes"] and not folder.exists():
        with lock_for(folder):
            if not folder.exists():  # another process may have drawn it while we waited
                log.warning("Drawing the shapes data set into %s. This happens once.", folder)
                Shapes().write(folder)
    if not folder.is_dir():
        advice = f". {BY_HAND[names[0]]}, and unpack it as {folder}" if names[0] in BY_HAND else ""
        raise InputError(f"{path}: no such folder or file of labels, here or in {data_home()}{advice}")
    return [folder]

"""Read a data set, whatever its format."""

import logging
import operator
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from ..errors import InputError
from ..system.files import find_files
from .dataset import Dataset
from .formats.class_folders import read_class_folders, read_unlabelled
from .formats.csv import CsvLabels
from .formats.labels import Labels, Report
from .formats.places import SPLITS, Place, is_split
from .formats.table import READERS, find_labels
from .formats.voc import official_place
from .locations import ARCHIVES, Where, locate_data
from .provenance import labelled_by

log = logging.getLogger(__name__)
MAX_LOGGED = 10  # lines of each kind


def read_dataset(path: Where, split: str | None = None, format: str | None = None) -> Dataset:
    """Read one split of a data set, or with no split all of it. Whatever is left out or not used is logged.

    `path` is a folder; a CSV, JSON, XML, yaml or .data file; or a name, such as shapes, raccoon or voc2007+voc2012.
    `format` chooses among labels of several formats.
    """
    parts = [_read(open_labels(each, _format_for(path, format)), split) for each in locate_data(path)]
    return _reported(reduce(operator.add, parts), path)


def as_dataset(data: Dataset | Where, preferred: Sequence[str], format: str | None = None) -> Dataset:
    """For a function that also takes a data set's name or path, as the command line does."""
    if isinstance(data, Dataset):
        return data
    return read_dataset(data, choose_split(data, preferred, format), format)


def read_for_classifier(path: Where, split: str | None = None, format: str | None = None) -> Dataset:
    """A detection data set, whose objects will be cut out, or else a folder of images for each class."""
    folder = locate_data(path)[0]
    if labels_in(folder, _format_for(path, format)):
        return read_dataset(path, split or choose_split(path, ["train", "trainval"], format), format)
    return _reported(read_class_folders(folder / split if split else folder), path)


def read_for_student(path: Where, split: str | None = None, format: str | None = None) -> Dataset:
    """Distillation needs no labels: a data set's training images, or else all the images in a folder."""
    folder = locate_data(path)[0]
    if labels_in(folder, _format_for(path, format)):
        return read_for_classifier(path, split, format)
    if split is None and (folder / "train").is_dir():  # so that the images of val and test stay out
        split = "train"
    return _reported(read_unlabelled(folder / split if split else folder), path)


def choose_split(path: Where, preferred: Sequence[str], format: str | None = None) -> str | None:
    """The first of the preferred splits that the data set has, or None if it is not split at all."""
    splits = splits_of(path, format)
    chosen = next((split for split in preferred if split in splits), None)
    if splits and chosen is None:
        raise InputError(f"{path} has no split {' or '.join(preferred)}; name one with --split: {', '.join(splits)}")
    return chosen


def splits_of(path: Where, format: str | None = None) -> list[str]:
    return open_labels(locate_data(path)[0], _format_for(path, format)).splits


def open_labels(path: Where, format: str | None = None) -> Labels:
    folder, *others = locate_data(path)
    if others:
        raise InputError(f"{path}: name one data set at a time")
    place = _place(folder)
    labels = find_labels(place, _format_for(path, format))
    if labels:
        return labels
    tables = place.main_files(".csv", ".tsv")
    if tables and format in (None, "csv"):
        return CsvLabels(place, tables)  # whose reader will say what they lack
    archives = place.ending(*ARCHIVES)
    if archives:
        raise InputError(f"{folder}: no labels for its images; if they are in {archives[0].name}, unpack it first")
    formats = READERS[format].format if format else ", ".join(each.format for each in READERS.values())
    raise InputError(f"{folder}: no labels for its images, in any of these formats: {formats}")


def labels_in(folder: Path, format: str | None = None) -> Labels | None:
    """None if it has only images."""
    return find_labels(_place(folder), format)


def _format_for(path: Where, format: str | None) -> str | None:
    """The raccoons come with XML files too, but only their CSV files have the splits."""
    return format or ("csv" if path == "raccoon" and not Path(path).exists() else None)


def _read(labels: Labels, split: str | None) -> Dataset:
    if split is not None and split not in labels.splits:
        if SPLITS.get(split.lower()) not in labels.splits:
            raise InputError(
                f"{labels.place.root} has no split {split!r}; it has: {', '.join(labels.splits) or 'none'}"
            )
        split = SPLITS[split.lower()]
    report = Report()
    dataset = labels.read(split, report)
    _log([*labelled_by(labels.place.root), *report.warnings])
    return dataset


def _place(path: Path) -> Place:
    path = Path(os.path.normpath(path))
    if path.is_dir():
        return official_place(path) or Place(path)
    file = Path(os.path.abspath(path))  # noqa: PTH100
    place = Place(file.parent, only=file)
    if not place.images and file.suffix.lower() not in (".yaml", ".yml", ".data"):
        # It lies in a folder for labels, so the images that it names are in the usual folders beside that.
        beside = [
            each
            for each in file.parent.parent.iterdir()
            if each.name in ("images", "JPEGImages") or is_split(each.name)
        ]
        place.add(image for folder in sorted(beside) for image in find_files(folder))
    return place


def _reported(dataset: Dataset, path: Where) -> Dataset:
    _log([f"Left out: {problem}" for problem in dataset.problems])
    if not dataset.samples:
        reason = f" ({dataset.problems[0]})" if dataset.problems else ""
        raise InputError(f"{path}: no usable labelled image{reason}")
    return dataset


def _log(lines: list[str]) -> None:
    for line in lines[:MAX_LOGGED]:
        log.warning("%s", line)
    if lines[MAX_LOGGED:]:
        log.warning("And %d more. The command `data check` lists them all.", len(lines) - MAX_LOGGED)

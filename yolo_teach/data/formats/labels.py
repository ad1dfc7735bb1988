"""From labels as files give them, in any format, to a `Dataset`."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple, Self
from unicodedata import normalize

import torch

from ...boxes import Size, Truth, area
from ...errors import InputError
from ..dataset import Dataset, Sample
from ..images import image_size
from .places import Place

Parts = Mapping[str, Dataset]  # by split; a data set that has none is one part named ""


class Labelled(NamedTuple):
    """One object."""

    name: str
    box: list[float]
    difficult: bool
    source: str  # its file and line, for messages


class Entry(NamedTuple):
    """One image."""

    image: Path
    source: str
    stated_size: Size | None
    objects: list[Labelled]
    normalised: bool = False  # otherwise the boxes are in pixels


@dataclass
class Report:
    """What a reader came across."""

    strict: bool = True  # whether a label that cannot be understood stops it
    refused: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # on files that were not used, or not as they stand
    remarks: list[str] = field(default_factory=list)  # on small things that were put right
    unread: set[str] = field(default_factory=set)  # fields that a `Dataset` has no place for

    def refuse(self, message: str) -> None:
        if self.strict:
            raise InputError(message)
        self.refused.append(message)


class Labels:
    """A data set on disk. Each format has a subclass, most by way of `FilePerImage` or `FileForMany`."""

    format: ClassVar[str]  # its name in messages...
    key: ClassVar[str]  # ...and after --format and --to
    reads: ClassVar[bool] = True
    writes: ClassVar[bool] = False
    holds_difficult: ClassVar[bool] = True
    lists_classes: ClassVar[bool] = True  # and so keeps their order, and those that have no box

    splits: list[str]
    classes: tuple[str, ...] = ()  # if the format lists them; it may do so only once its entries are read
    is_official_layout = False  # then no other labels in the folder count
    are_predictions = False  # they have scores, so they count only where there are no others

    def __init__(self, place: Place, files: list[Path]) -> None:
        self.place = place
        self.files = files  # of labels
        self.unused: list[str] = []  # a line for the files of each other format

    @classmethod
    def find(cls, place: Place) -> Self | None:
        """The labels of this format, if there are any."""
        raise NotImplementedError

    def entries(self, split: str | None, report: Report) -> Iterable[Entry]:
        raise NotImplementedError

    def images(self, split: str) -> Iterable[Path]:
        return [entry.image for entry in self.entries(split, Report(strict=False))]

    def has_file_for(self, image: Path) -> bool:
        """Whether a file says what an image that was read shows. In YOLO's format, one with none counts as empty."""
        return True

    @classmethod
    def image_folder(cls, split: str) -> Path:
        """Where `write` expects the images of a split."""
        return Path("images", split)

    @classmethod
    def write(cls, root: Path, parts: Parts) -> None:
        """Write the labels for images that are already in their folders under `root`."""
        raise NotImplementedError

    def read(self, split: str | None, report: Report, measure: Callable[[Path], Size] = image_size) -> Dataset:
        """Hold each entry against its image. What cannot be used is left out, with a line in the report."""
        report.warnings += self.unused
        found = []
        for entry in self.entries(split, report):
            try:
                size = measure(entry.image)
            except InputError as error:
                report.left_out.append(str(error))
                continue
            if entry.stated_size in (None, size):
                found.append((entry, size))
            else:
                report.left_out.append(
                    f"{entry.source}: labelled at size {entry.stated_size}, but the upright image is {size}; "
                    "was it resized or turned after labelling?"
                )
        classes = self.classes or _in_order({each.name for entry, _ in found for each in entry.objects})
        truths = _truths(found, classes, report)
        samples = (Sample(entry.image, size, truth) for (entry, size), truth in zip(found, truths, strict=True))
        return Dataset(tuple(samples), classes, split, tuple(report.left_out))


def _in_order(names: set[str]) -> tuple[str, ...]:
    """Alphabetical; but if all are numbers, 2 comes before 10."""
    if all(name.isdecimal() for name in names):
        return tuple(sorted(names, key=lambda name: (len(name), name)))
    return tuple(sorted(names))


def _truths(found: list[tuple[Entry, Size]], classes: Sequence[str], report: Report) -> list[Truth]:
    """All the images' boxes are handled as one tensor, which is many times faster than one tensor for each."""
    objects = [each for entry, _ in found for each in entry.objects]
    number = {name: label for label, name in enumerate(classes)}
    image = torch.tensor([n for n, (entry, _) in enumerate(found) for _ in entry.objects], dtype=torch.long)
    frames = torch.tensor([size * 2 for _, size in found]).view(-1, 4)[image].double()
    normalised = torch.tensor([entry.normalised for entry, _ in found], dtype=torch.bool)[image]
    written = torch.tensor([each.box for each in objects], dtype=torch.float64).view(-1, 4)
    written = torch.where(normalised[:, None], written * frames, written)
    boxes = written.clamp(min=0).minimum(frames).float()

    kept = area(boxes) > 0
    for k in torch.where(~kept)[0].tolist():
        report.left_out.append(f"{objects[k].source}: this box has no area in the image")
    beyond = (written - boxes).abs().amax(dim=1)
    for k in torch.where(kept & (beyond > 0.5))[0].tolist():
        report.remarks.append(f"{objects[k].source}: this box ends {beyond[k]:.0f} px outside the image, and is cut")

    labels = torch.tensor([number[each.name] for each in objects], dtype=torch.long)
    difficult = torch.tensor([each.difficult for each in objects], dtype=torch.bool)
    counts = image[kept].bincount(minlength=len(found)).tolist()
    return list(map(Truth, *(each[kept].split(counts) for each in (boxes, labels, difficult))))


def to_number(text: object, field: str) -> float:
    try:
        number = float(text) if isinstance(text, str | float | int) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{field} should be a number, not {text!r:.60}")
    return number


def to_name(text: str) -> str:
    """With single spaces, accents in one form, and no control characters."""
    if not isinstance(text, str):
        raise ValueError(f"a class name should be text, not {text!r:.60}")
    name = " ".join(normalize("NFC", text).split())
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "", name)


def to_size(width: object, height: object) -> Size | None:
    """An image's size as a label file states it. Some tools leave it out, or write 0."""
    size = round(to_number(width or 0, "width")), round(to_number(height or 0, "height"))
    return size if all(size) else None


def box_around(coordinates: Sequence[object]) -> list[float]:
    """The bounding box of points that are given as x, y, x, y, ..."""
    numbers = [to_number(each, "a point") for each in coordinates]
    if not numbers or len(numbers) % 2:
        raise ValueError("its points must be pairs of x and y")
    xs = numbers[::2]
    ys = numbers[1::2]
    return [min(xs), min(ys), max(xs), max(ys)]

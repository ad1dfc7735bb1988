"""From labels as files give them, in any format, to a `Dataset`."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import torch

from ..boxes import Size, Truth, area
from ..errors import InputError
from .dataset import Dataset, Sample
from .images import image_size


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
    in_shares: bool = False  # of the image's width and height; otherwise the boxes are in pixels


@dataclass
class Report:
    """What a reader came across."""

    strict: bool = True  # whether a label that cannot be understood stops it
    refused: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # on what was kept
    unread: set[str] = field(default_factory=set)  # fields that a `Dataset` has no place for

    def refuse(self, message: str) -> None:
        if self.strict:
            raise InputError(message)
        self.refused.append(message)


class Labels:
    """A data set on disk. Each format has a subclass."""

    format: str
    splits: list[str]
    classes: tuple[str, ...] = ()  # if the format lists them; it may do so only once its entries are read

    def entries(self, split: str | None, report: Report) -> Iterable[Entry]:
        raise NotImplementedError

    def images(self, split: str) -> Iterable[Path]:
        return [entry.image for entry in self.entries(split, Report(strict=False))]

    def read(self, split: str | None, report: Report, measure: Callable[[Path], Size] = image_size) -> Dataset:
        """Hold each entry against its image. What cannot be used is left out, with a line in the report."""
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
        classes = self.classes or tuple(sorted({each.name for entry, _ in found for each in entry.objects}))
        truths = _truths(found, classes, report)
        samples = (Sample(entry.image, size, truth) for (entry, size), truth in zip(found, truths, strict=True))
        return Dataset(tuple(samples), classes, split, tuple(report.left_out))


def _truths(found: list[tuple[Entry, Size]], classes: Sequence[str], report: Report) -> list[Truth]:
    """All the images' boxes are handled as one tensor, which is many times faster than one tensor for each."""
    objects, number = [each for entry, _ in found for each in entry.objects], {c: k for k, c in enumerate(classes)}
    image = torch.tensor([n for n, (entry, _) in enumerate(found) for _ in entry.objects], dtype=torch.long)
    frames = torch.tensor([[*size, *size, entry.in_shares] for entry, size in found]).view(-1, 5)[image].double()
    written = torch.tensor([each.box for each in objects], dtype=torch.float64).view(-1, 4)
    written = torch.where(frames[:, 4:] > 0, written * frames[:, :4], written)
    boxes = written.clamp(min=0).minimum(frames[:, :4]).float()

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
        if isinstance(text, str | float | int) and math.isfinite(number := float(text)):
            return number
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{field} should be a number, not {text!r:.60}")


def to_name(text: str) -> str:
    return " ".join(text.split())

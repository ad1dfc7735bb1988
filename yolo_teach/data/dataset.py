"""The one data set type, which every label format becomes."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from ..boxes import Size, Truth
from ..errors import InputError
from .splitting import split_images


@dataclass(frozen=True, eq=False)
class Sample:
    """A labelled image. The pixels stay on disk until `read_picture(sample.path)`."""

    path: Path
    size: Size
    truth: Truth

    @cached_property
    def fingerprint(self) -> str:
        """The same for every copy of the image file, whatever its name."""
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    samples: tuple[Sample, ...]
    classes: tuple[str, ...]
    split: str | None = None  # None: every labelled image
    problems: tuple[str, ...] = ()  # a line for each image or box that was left out

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Sample:
        return self.samples[index]

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    def __repr__(self) -> str:
        boxes = sum(len(sample.truth) for sample in self.samples)
        return f"Dataset({len(self)} images, {boxes} boxes, {len(self.classes)} classes, split {self.split})"

    def __add__(self, other: "Dataset") -> "Dataset":
        """Both data sets as one, their classes matched by name."""
        classes = tuple(sorted({*self.classes, *other.classes}))
        samples = self.with_classes(classes).samples + other.with_classes(classes).samples
        return Dataset(samples, classes, self.split, self.problems + other.problems)

    def where(self, condition: Callable[[Sample], bool]) -> "Dataset":
        return replace(self, samples=tuple(filter(condition, self.samples)))

    def at_most(self, count: int) -> "Dataset":
        """So many of the images, evenly spread."""
        count = min(count, len(self))
        return replace(self, samples=tuple(self[k * len(self) // count] for k in range(count)))

    def only_classes(self, classes: tuple[str, ...]) -> "Dataset":
        """The same images, without the objects of any other class, and with these numbered as given."""
        both = self.with_classes(tuple(dict.fromkeys([*classes, *self.classes])))
        samples = (replace(each, truth=each.truth[each.truth.labels < len(classes)]) for each in both)
        return replace(self, samples=tuple(samples), classes=classes)

    def one_object_each(self) -> "Dataset":
        """A sample for each object that is not difficult: what a classifier's crops are cut from."""
        samples = (
            replace(sample, truth=sample.truth[k : k + 1])
            for sample in self.samples
            for k in range(len(sample.truth))
            if not sample.truth.difficult[k]
        )
        return replace(self, samples=tuple(samples))

    def with_classes(self, classes: tuple[str, ...]) -> "Dataset":
        """The same data, its classes numbered as in `classes`, which must name them all."""
        if classes == self.classes:
            return self
        number = torch.tensor([classes.index(name) for name in self.classes], dtype=torch.long)
        samples = (replace(each, truth=replace(each.truth, labels=number[each.truth.labels])) for each in self.samples)
        return replace(self, samples=tuple(samples), classes=classes)

    def renamed(self, names: Mapping[str, str]) -> "Dataset":
        """The same data with some classes under new names. Classes that end up with one name are merged."""
        unknown = names.keys() - set(self.classes)
        if unknown:
            raise InputError(f"there is no class {', '.join(sorted(unknown))}; there are: {', '.join(self.classes)}")
        classes = tuple(" ".join(names.get(name, name).split()) for name in self.classes)
        if not all(classes):
            raise InputError("a class's new name cannot be empty")
        return replace(self, classes=classes).with_classes(tuple(dict.fromkeys(classes)))

    def unit_boxes(self) -> tuple[Tensor, Tensor]:
        """For every box of the data set: its image's number [K], and its corners normalised [K, 4]."""
        image = torch.tensor([n for n, each in enumerate(self) for _ in range(len(each.truth))], dtype=torch.long)
        boxes = torch.cat([torch.zeros(0, 4), *(each.truth.boxes for each in self)])
        return image, boxes / torch.tensor([each.size * 2 for each in self]).view(-1, 4)[image]

    def split_randomly(self, percentages: Sequence[float] = (80, 10, 10), seed: int = 0) -> dict[str, "Dataset"]:
        """Parts named train, val and perhaps test. Duplicates stay together, and an empty part is left out."""
        adds_up = abs(sum(percentages) - 100) < 1 or abs(sum(percentages) - 1) < 0.01
        if len(percentages) not in (2, 3) or min(percentages) < 0 or not adds_up:
            raise InputError(
                f"a split is two or three numbers that add up to 100, such as 80 10 10; not {list(percentages)}"
            )
        parts = split_images([sample.path for sample in self], percentages, seed)
        return {
            name: replace(self, samples=tuple(self[number] for number in part), split=name)
            for name, part in zip(("train", "val", "test"), parts, strict=False)
            if part
        }

    def hold_out(self, fraction: float, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """The same split in two: the rest, and that fraction of the images."""
        parts = self.split_randomly((1 - fraction, fraction), seed)
        rest, held = (parts[name].samples if name in parts else () for name in ("train", "val"))
        return replace(self, samples=rest), replace(self, samples=held)

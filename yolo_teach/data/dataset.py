"""The one data set type, which every label format becomes."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from ..boxes import Size, Truth
from ..errors import InputError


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
        if unknown := names.keys() - set(self.classes):
            raise InputError(f"there is no class {', '.join(sorted(unknown))}; there are: {', '.join(self.classes)}")
        if not all(classes := tuple(" ".join(names.get(name, name).split()) for name in self.classes)):
            raise InputError("a class's new name cannot be empty")
        return replace(self, classes=classes).with_classes(tuple(dict.fromkeys(classes)))

    def unit_boxes(self) -> tuple[Tensor, Tensor]:
        """For every box of the data set: its image's number [K], and its corners as shares of that image [K, 4]."""
        image = torch.tensor([n for n, each in enumerate(self) for _ in range(len(each.truth))], dtype=torch.long)
        boxes = torch.cat([torch.zeros(0, 4), *(each.truth.boxes for each in self)])
        return image, boxes / torch.tensor([each.size * 2 for each in self]).view(-1, 4)[image]

    def hold_out(self, share: float, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Two parts: the rest, and a random `share` of the images. Copies of an image stay together."""
        prints = sorted({sample.fingerprint for sample in self.samples})
        order = torch.randperm(len(prints), generator=torch.Generator().manual_seed(seed))
        held = {prints[i] for i in order[: int(share * len(prints))].tolist()}
        return (
            replace(self, samples=tuple(sample for sample in self.samples if sample.fingerprint not in held)),
            replace(self, samples=tuple(sample for sample in self.samples if sample.fingerprint in held)),
        )

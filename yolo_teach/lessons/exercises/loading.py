"""The exercises that end lesson 03: from files to a batch."""

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Generator, Tensor
from torchvision.transforms.functional import to_tensor

from ...boxes import Truth, pixels_to_unit
from ...data.formats.voc import write_voc
from ...data.reading import read_dataset
from ..exercise import Cases, Function, exercise
from .inputs import flags, floats, random_boxes, whole

NAMES = ["cat", "dog", "owl"]
PARTS = ("pixels", "boxes", "labels", "difficult")
Item = tuple[Tensor, Tensor, Tensor, Tensor]


def _quarters(width: int, height: int) -> Image.Image:
    """Four flat colours, so that its corners stay the same however it is resized."""
    image = Image.frombytes("RGB", (2, 2), bytes([255, 0, 0, 0, 200, 0, 0, 0, 150, 100, 50, 0]))
    return image.resize((width, height), Image.Resampling.NEAREST)


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """A tiny data set, with a difficult object, a greyscale image and an image of nothing."""
    folder = tempfile.TemporaryDirectory()
    one = Truth(floats([10, 20, 50, 40]), whole(1), flags(0))
    two = Truth(floats([0, 0, 30, 45], [15, 30, 60, 90]), whole(2, 0), flags(1, 0))
    nothing = Truth(torch.zeros(0, 4), whole(), flags())
    splits = {
        "train": [("b", _quarters(100, 50), one)],
        "val": [("c", _quarters(60, 90).convert("L"), two), ("a", _quarters(80, 40), nothing)],
    }
    for split, images in splits.items():
        write_voc(Path(folder.name), split, images, NAMES)
        for stem, image, _ in images:
            image.save(Path(folder.name, "JPEGImages", f"{stem}.jpg"), "PNG")  # so that every decoder agrees
    return folder


def _splits(generator: Generator) -> Cases:
    folder = Path(_folder().name)
    yield folder, "train", NAMES, 16
    yield folder, "val", NAMES, 20
    yield folder, "val", ["ant", *NAMES[::-1]], 12


def _items(make: Function, *case: Any) -> dict[str, Any]:
    dataset = make(*case)
    seen: dict[str, Any] = {"length": len(dataset)}
    for index in range(len(dataset)):
        pixels, boxes, labels, difficult = dataset[index]
        seen[f"shape of image {index}"] = str(list(pixels.shape))
        seen[f"corner pixels of image {index}"] = pixels[:, [0, 0, -1], [0, -1, 0]]
        seen |= {
            f"{name} of image {index}": each for name, each in zip(PARTS[1:], (boxes, labels, difficult), strict=True)
        }
    return seen


def _changed(change: Callable[[Item, tuple[int, int]], Item]) -> Function:
    """The right data set, with that change to each item. It is also told the image's size."""

    def make(*case: Any) -> list[Item]:
        dataset: Any = VocDataset(*case)
        return [change(dataset[index], sample.size) for index, sample in enumerate(dataset.samples)]

    return make


@exercise(
    _splits,
    {
        "the boxes are still in pixels. Normalise them with to_unit.": _changed(
            lambda item, size: (item[0], item[1] * floats(*size, *size), *item[2:])
        ),
        "width and height are swapped. PIL's image.size is (width, height).": _changed(
            lambda item, size: (item[0], item[1] * floats(*size, *size) / floats(*size, *size).flip(0), *item[2:])
        ),
        "you normalised by the new size. The boxes are in the pixels of the image before it is resized.": _changed(
            lambda item, size: (item[0], item[1] * floats(*size, *size) / item[0].shape[-1], *item[2:])
        ),
        "the pixels run from 0 to 255. to_tensor makes them run from 0 to 1.": _changed(
            lambda item, _: (255 * item[0], *item[1:])
        ),
        "you left out the difficult objects. Scoring needs to know where they are.": _changed(
            lambda item, _: (item[0], *(each[~item[3]] for each in item[1:]))  # type: ignore[arg-type,return-value]
        ),
        'a greyscale image has one channel. Call .convert("RGB") on every image.': _changed(
            lambda item, _: (item[0][:1] if item[0][0].equal(item[0][1]) else item[0], *item[1:])
        ),
    },
    observe=_items,
)
class VocDataset(torch.utils.data.Dataset):
    def __init__(self, folder: Path, split: str, classes: list[str], size: int) -> None:
        stems = (folder / "ImageSets" / "Main" / f"{split}.txt").read_text(encoding="utf-8").split()
        by_stem = {each.path.stem: each for each in read_dataset(folder, split).only_classes(tuple(classes))}
        self.samples = [by_stem[stem] for stem in stems]
        self.size = size

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Item:
        sample = self.samples[index]
        pixels = to_tensor(Image.open(sample.path).convert("RGB").resize((self.size, self.size)))
        return pixels, pixels_to_unit(sample.truth.boxes, sample.size), sample.truth.labels, sample.truth.difficult


def _samples(generator: Generator) -> Cases:
    def sample(objects: int) -> Item:
        labels = torch.randint(3, (objects,), generator=generator)
        return torch.rand(3, 2, 2, generator=generator), random_boxes(generator, objects), labels, labels == 1

    yield ([sample(1), sample(2)],)
    yield ([sample(3), sample(0), sample(1)],)
    yield ([sample(2)],)


def _batch(join: Function, samples: list[Item]) -> dict[str, Any]:
    pixels, *lists = join(samples)
    seen = {"pixels": pixels}
    for name, each in zip(PARTS[1:], lists, strict=True):
        seen[name] = tuple(each) if isinstance(each, list | tuple) else each
    return seen


@exercise(
    _samples,
    {
        "the images are joined along their channels. torch.stack makes a new axis; torch.cat does not.": (
            lambda samples: (collate(samples)[0].flatten(0, 1), *collate(samples)[1:])
        ),
        "the boxes of all the images are in one tensor, so nothing says whose they are. Keep them in a list.": (
            lambda samples: (collate(samples)[0], *map(torch.cat, collate(samples)[1:]))
        ),
    },
    observe=_batch,
)
def collate(samples: list[Item]) -> tuple[Tensor, list[Tensor], list[Tensor], list[Tensor]]:
    pixels, boxes, labels, difficult = zip(*samples, strict=True)
    return torch.stack(pixels), list(boxes), list(labels), list(difficult)

"""Read images sorted into a folder for each class, as ImageNet's are. Each is one object that fills its image."""

from collections.abc import Callable
from pathlib import Path

import torch

from ...boxes import Truth
from ...errors import InputError
from ..dataset import Dataset, Sample
from ..images import find_images, image_size


def read_class_folders(root: Path) -> Dataset:
    images = [path for path in find_images(root) if path.parent != root]
    classes = tuple(sorted({path.relative_to(root).parts[0] for path in images}))
    if len(classes) < 2 or {"train", "val"} <= set(classes):
        raise InputError(f"{root}: neither a detection data set, nor a folder with a folder of images for each class")
    return _whole_images(images, classes, lambda path: path.relative_to(root).parts[0])


def read_unlabelled(root: Path) -> Dataset:
    """All of one class, `image`."""
    return _whole_images(find_images(root), ("image",), lambda _: "image")


def _whole_images(images: list[Path], classes: tuple[str, ...], class_of: Callable[[Path], str]) -> Dataset:
    samples = []
    problems = []
    for path in images:
        try:
            size = image_size(path)
        except InputError as error:
            problems.append(str(error))
            continue
        label = torch.tensor([classes.index(class_of(path))])
        samples.append(Sample(path, size, Truth(torch.tensor([[0.0, 0, *size]]), label, torch.tensor([False]))))
    return Dataset(tuple(samples), classes, None, tuple(problems))

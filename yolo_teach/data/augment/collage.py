"""A training image pieced together from cuttings of many.

Where objects are small, nearly all of an image is background, and so is nearly all of the work of training on it. A
cutting shows an object with only a little of its surroundings, and objects of a rare class are cut out more often.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.functional import resized_crop

from ...boxes import Truth, area, intersection
from .views import MIN_VISIBLE

ROOM = 1.5  # the least side of a cutting, in lengths of the median object. With large objects, one fills the image.
MIN_SIDE = 32
ZOOM, STRETCH = 1.5, 1.2
KEEP_WHOLE = 0.12  # the chance that a rectangle is not divided again
ANYWHERE = 0.15  # the fraction of the cuttings that are not aimed at an object


@dataclass
class Collages:
    images: np.ndarray  # [N, 3, height, width] in 8 bits
    truths: list[Truth]  # in those pixels

    @cached_property
    def objects(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each object's image [K], box [K, 4] and weight [K]."""
        image = torch.cat([torch.full([len(truth)], number) for number, truth in enumerate(self.truths)])
        labels = torch.cat([truth.labels for truth in self.truths])
        return image, torch.cat([truth.boxes for truth in self.truths]), labels.bincount()[labels] ** -0.5

    @cached_property
    def least(self) -> int:
        _, boxes, _ = self.objects
        return max(MIN_SIDE, int(ROOM * (boxes[:, 2:] - boxes[:, :2]).amax(dim=1).median().nan_to_num()))

    def make(self, random: Random) -> tuple[Tensor, Truth]:
        """Pixels [3, height, width] and their objects."""
        height, width = self.images.shape[2:]
        pixels = torch.empty(3, height, width, dtype=torch.uint8)
        truths = []
        for x, y, across, down in _divide(0, 0, width, height, self.least, random):
            pixels[:, y : y + down, x : x + across], truth = self._cut(across, down, random)
            truths.append((truth.boxes + torch.tensor([x, y, x, y]), truth.labels, truth.difficult))
        return pixels, Truth(*map(torch.cat, zip(*truths, strict=True)))

    def _cut(self, across: int, down: int, random: Random) -> tuple[Tensor, Truth]:
        """One cutting of that size, and the objects in it."""
        whole = torch.tensor(self.images.shape[:1:-1])
        size = torch.tensor([across, down])
        zoom = ZOOM ** random.uniform(-1, 1) * STRETCH ** torch.tensor([random.uniform(-1, 1) for _ in "xy"])
        window = (size / zoom).ceil().long()

        # An object must fit. The better it fills the window the likelier it is, or large ones would hardly be seen.
        image, boxes, weights = self.objects
        filled = ((boxes[:, 2:] - boxes[:, :2]) / window).amax(dim=1)
        chances = (weights * filled.sqrt() * (filled <= 1)).cumsum(dim=0)
        if random.random() < ANYWHERE or not chances.any():
            number = random.randrange(len(self.truths))
            first = torch.zeros(2)  # the range of the window's top left corner
            last = whole - window
        else:
            k = torch.searchsorted(chances, random.random() * chances[-1])
            number = int(image[k])
            first = boxes[k, 2:] - window
            last = boxes[k, :2]
        corner = first + torch.tensor([random.random(), random.random()]) * (last - first)
        corner = corner.round().long().clamp((whole - window).clamp(max=0), (whole - window).clamp(min=0))

        left, top = corner.tolist()
        width, height = window.tolist()
        truth = self.truths[number]
        pixels = resized_crop(
            torch.tensor(self.images[number]), top, left, height, width, [down, across], antialias=False
        )
        kept = intersection(truth.boxes, torch.cat([corner, corner + window])) > MIN_VISIBLE * area(truth.boxes)
        inside = ((truth.boxes.view(-1, 2, 2) - corner) / window).clamp(0, 1) * size
        return pixels, replace(truth, boxes=inside.flatten(1))[kept]


def _divide(x: int, y: int, across: int, down: int, least: int, random: Random) -> Iterator[tuple[int, int, int, int]]:
    """Rectangles that tile this one. Most are small, and a few stay large."""
    if max(across, down) < 2 * least or random.random() < KEEP_WHOLE:
        yield x, y, across, down
    elif across >= down:
        cut = random.randint(least, across - least)
        yield from _divide(x, y, cut, down, least, random)
        yield from _divide(x + cut, y, across - cut, down, least, random)
    else:
        cut = random.randint(least, down - least)
        yield from _divide(x, y, across, cut, least, random)
        yield from _divide(x, y + cut, across, down - cut, least, random)

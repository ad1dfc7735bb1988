"""A generated data set of circles, squares and triangles: easy enough to learn in minutes, with nothing to download."""

import math
import random
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image, ImageColor, ImageDraw

from ..boxes import Truth
from ..errors import InputError
from ..system.files import new_folder
from .formats.voc import write_voc

CLASSES = ("circle", "square", "triangle")
STYLES = ("solid", "outline", "cluttered")
SMOOTHING = 2  # shapes are drawn this many times too large, then scaled down


@dataclass(frozen=True)
class Shapes:
    """What the images look like. Colour says nothing about class."""

    pixels: int = 128  # along each side
    size: tuple[float, float] = (0.2, 0.45)  # of a shape, least and most, as a fraction of the image's side
    count: tuple[int, int] = (1, 3)  # shapes in an image, least and most; fewer if there is no room
    overlap: float = 0.1  # the most that two boxes share, as a fraction of the smaller
    style: str = "solid"

    def __post_init__(self) -> None:
        if not (
            32 <= self.pixels <= 2048
            and 2 / self.pixels <= self.size[0] <= self.size[1] <= 1
            and 0 <= self.count[0] <= self.count[1] <= 200
            and 0 <= self.overlap <= 1
            and self.style in STYLES
        ):
            raise InputError(
                "shapes need 32 to 2048 pixels, a size from two pixels to 1, a count from 0 to 200 (least, then most), "
                f"an overlap from 0 to 1, and a style out of {', '.join(STYLES)}; not {self}"
            )

    def draw(self, seed: int | str) -> tuple[Image.Image, Truth]:
        """One image and its boxes. The same seed gives the same image."""
        chance = random.Random(seed)
        side = self.pixels * SMOOTHING
        dark = chance.random() < 0.5

        def colour(dark: bool) -> tuple[int, ...]:
            lightness = chance.randint(8, 30) if dark else chance.randint(60, 88)
            return ImageColor.getrgb(f"hsl({chance.randrange(360)}, {chance.randint(30, 90)}%, {lightness}%)")

        image = Image.new("RGB", (side, side), colour(dark))
        pen = ImageDraw.Draw(image)
        for _ in range(25 if self.style == "cluttered" else 0):
            pen.line([chance.randrange(side) for _ in range(4)], colour(chance.random() < 0.5), max(1, side // 100))

        boxes = self._place(chance)
        labels = [chance.randrange(len(CLASSES)) for _ in boxes]
        for box, label in zip(boxes, labels, strict=True):
            x1, y1, x2, y2 = box[0] * SMOOTHING, box[1] * SMOOTHING, box[2] * SMOOTHING - 1, box[3] * SMOOTHING - 1
            ink, width = colour(not dark), max(2, side // 60)
            fill = None if self.style == "outline" else ink
            if CLASSES[label] == "triangle":
                pen.polygon([(x1, y2), (x2, y2), ((x1 + x2) / 2, y1)], fill, ink, width)
            else:
                (pen.ellipse if CLASSES[label] == "circle" else pen.rectangle)((x1, y1, x2, y2), fill, ink, width)
        none_difficult = torch.zeros(len(boxes), dtype=torch.bool)
        truth = Truth(torch.tensor(boxes).float().view(-1, 4), torch.tensor(labels).long(), none_difficult)
        return image.reduce(SMOOTHING), truth

    def _place(self, chance: random.Random) -> list[list[int]]:
        """Square boxes, the largest first so that none hides a smaller one."""

        def too_close(a: list[int], b: list[int]) -> bool:
            shared = math.prod(max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
            return shared > self.overlap * (a[2] - a[0]) ** 2

        sides = [round(self.pixels * chance.uniform(*self.size)) for _ in range(chance.randint(*self.count))]
        boxes: list[list[int]] = []
        for side in sorted(sides, reverse=True):
            for _ in range(30):
                x, y = (chance.randint(0, self.pixels - side) for _ in range(2))
                if not any(too_close([x, y, x + side, y + side], other) for other in boxes):
                    boxes.append([x, y, x + side, y + side])
                    break
        return boxes

    def write(self, folder: Path, train: int = 6000, val: int = 500, seed: int = 0) -> None:
        """Make a new folder in VOC's layout. It appears whole or not at all, and its splits share no image."""
        if not (0 <= train <= 10**6 and 0 <= val <= 10**6):
            raise InputError("a split has from 0 to 1,000,000 images")
        with new_folder(folder) as root:
            for split, count in (("train", train), ("val", val)):
                stems = (f"{split}-{number:06}" for number in range(count))
                write_voc(root, split, ((stem, *self.draw(f"{seed}-{stem}")) for stem in stems), CLASSES)

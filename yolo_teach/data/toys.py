"""Cartoon stand-ins for two real data sets, so that lessons 11 to 14 need no download: faces in masks, and traffic."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path

import torch
from PIL import Image, ImageColor, ImageDraw

from ..boxes import Truth
from ..system.files import atomically, write_text
from .formats.voc import xml_text
from .formats.yolo import txt_text, yaml_text
from .images import write_image

FACES, VEHICLES = ("mask_weared_incorrect", "with_mask", "without_mask"), ("bike", "bus", "car", "truck")  # as spelt
SIDE, SMOOTHING = 224, 2
Box = tuple[float, float, float, float]
Part = Callable[[str, Box, object], None]  # draws a rectangle or an ellipse, in fractions of an object's box


def draw_faces(seed: int | str, drift: float = 0) -> tuple[Image.Image, Truth]:
    """A portrait or a crowd: the smaller the faces, the more of them. `drift` moves them sideways, for a clip."""
    chance = random.Random(seed)
    side = 11 * 7 ** chance.random() ** 1.5
    spread = min(SIDE / 2, 4.5 * side)  # people stand together
    x, y = (chance.uniform(spread, SIDE - spread) for _ in range(2))
    things = []
    for _ in range(max(1, round(chance.uniform(0.6, 1.3) * 150 / side))):
        width = side * chance.uniform(0.8, 1.15)
        label = chance.choices(range(3), [1, 6, 3])[0]
        left, top = (each + chance.uniform(-spread, spread - 1.2 * width) for each in (x, y))
        things.append(((left, top, left + width, top + 1.2 * width), label))
    return _scene(chance, things, _face, drift)


def draw_traffic(seed: int | str) -> tuple[Image.Image, Truth]:
    """Each class has its own shape: a bike is tall, and a bus is long."""
    chance = random.Random(seed)
    things = []
    for _ in range(chance.randint(2, 5)):
        label, height = chance.choices(range(4), [2, 2, 4, 2])[0], 18 * 3.3 ** chance.random()
        width = height * (0.45, 2.9, 2.0, 1.35)[label] * chance.uniform(0.9, 1.1)
        height, width = (1.5 * height, 1.5 * width) if label == 0 else (height, width)
        left, top = chance.uniform(0, SIDE - width), chance.uniform(0, SIDE - height)
        things.append(((left, top, left + width, top + height), label))
    return _scene(chance, things, _vehicle)


def _scene(
    chance: random.Random,
    things: list[tuple[Box, int]],
    paint: Callable[[Part, int, random.Random], None],
    drift: float = 0,
) -> tuple[Image.Image, Truth]:
    image = Image.new("RGB", (SIDE * SMOOTHING,) * 2, _colour(chance, 35, 70, 25))
    pen = ImageDraw.Draw(image)
    for _ in range(14):
        x, y, width, height = (chance.uniform(0, SIDE * SMOOTHING) * most for most in (1, 1, 0.4, 0.4))
        chance.choice([pen.rectangle, pen.ellipse])((x - width, y - height, x, y), _colour(chance, 30, 75, 30))

    kept: list[tuple[Box, int]] = []
    for box, label in things:
        if not any(box[0] < b[2] and b[0] < box[2] and box[1] < b[3] and b[1] < box[3] for b, _ in kept):
            kept.append((box, label))
    boxes = torch.tensor([box for box, _ in kept]).round() + torch.tensor([drift, 0, drift, 0])
    for box_, (_, label) in zip(SMOOTHING * boxes, kept, strict=True):

        def part(shape: str, where: Box, colour: object, box: torch.Tensor = box_) -> None:
            getattr(pen, shape)(
                (box[:2].repeat(2) + torch.tensor(where) * (box[2:] - box[:2]).repeat(2)).tolist(), colour
            )

        paint(part, label, chance)
    truth = Truth(boxes, torch.tensor([label for _, label in kept]), torch.zeros(len(kept), dtype=torch.bool))
    return image.reduce(SMOOTHING), truth


def _face(part: Part, label: int, chance: random.Random) -> None:
    skin = chance.choice(["#f6d7bd", "#e8b890", "#c68e5f", "#9a6239", "#6f4326"])
    part("ellipse", (0, 0, 1, 0.75), chance.choice(["#1d1612", "#4a2c18", "#b98a3c", "#9d9d9d"]))
    part("ellipse", (0.05, 0.17, 0.95, 1), skin)
    for x in (0.25, 0.61):
        part("ellipse", (x, 0.38, x + 0.14, 0.48), "#17120f")
    part("ellipse", (0.33, 0.68, 0.67, 0.79), "#a3232b")
    if FACES[label] != "without_mask":
        top = 0.55 if FACES[label] == "with_mask" else 0.8
        part("ellipse", (0.08, top, 0.92, 1), chance.choice(["#f4f7f9", "#8fd0ee", "#a8e6cf"]))


def _vehicle(part: Part, label: int, chance: random.Random) -> None:
    paint, glass, tyre = _colour(chance, 35, 60, 95), "#d6f0fa", "#151515"
    rectangles: list[tuple[Box, object]] = {
        "bike": [((0, 0.35, 1, 0.42), tyre), ((0.2, 0.2, 0.8, 0.65), paint)],
        "bus": [((0, 0, 1, 0.85), paint), *(((x / 6 + 0.03, 0.15, x / 6 + 0.14, 0.45), glass) for x in range(6))],
        "car": [((0.22, 0, 0.75, 0.45), paint), ((0, 0.4, 1, 0.82), paint), ((0.28, 0.1, 0.69, 0.38), glass)],
        "truck": [((0, 0, 0.68, 0.82), "#ececec"), ((0.7, 0.3, 1, 0.82), paint), ((0.8, 0.37, 0.97, 0.55), glass)],
    }[VEHICLES[label]]  # type: ignore[assignment]
    for where, colour in rectangles:
        part("rectangle", where, colour)
    bike = [(0.28, 0, 0.72, 0.22), (0.35, 0.6, 0.65, 1)]  # a helmet and a wheel
    for where in bike if VEHICLES[label] == "bike" else [(0.12, 0.68, 0.3, 1), (0.7, 0.68, 0.88, 1)]:
        part("ellipse", where, tyre)


def _colour(chance: random.Random, darkest: int, lightest: int, saturation: int) -> tuple[int, ...]:
    return ImageColor.getrgb(f"hsl({chance.randrange(360)}, {saturation}%, {chance.randint(darkest, lightest)}%)")


def write_faces(folder: Path, count: int) -> None:
    """Like the real set: two folders, XML files, stale names, a few images twice, and a box or two amiss."""
    with atomically(folder) as root:
        for number in range(count):
            image, truth = draw_faces(f"faces-{number - 7 * (number % 100 == 20)}")
            if number == 3:
                truth.boxes[-1, 2] = SIDE + 1
            write_image(root / "images" / f"faces{number}.jpg", image)
            write_text(
                root / "annotations" / f"faces{number}.xml", xml_text(image.size, truth, FACES, f"faces{number}.png")
            )
        shutil.copy(root / "annotations" / "faces1.xml", root / "annotations" / "faces1 copy.xml")


def write_traffic(folder: Path, count: int) -> None:
    """As a labelling service exports it: YOLO's text files and a yaml."""
    with atomically(folder) as root:
        for number in range(count):
            (image, truth), split = draw_traffic(f"traffic-{number}"), "train" if number % 5 else "val"
            write_image(root / "images" / split / f"road{number}.jpg", image)
            write_text(root / "labels" / split / f"road{number}.txt", txt_text(image.size, truth))
        write_text(root / "data.yaml", yaml_text(["train", "val"], VEHICLES))

"""The exercises of lesson 11."""

import torch
from torch import Generator, Tensor

from ...boxes import cxcywh_to_xyxy, pixels_to_unit, unit_to_pixels, xyxy_to_cxcywh
from ..exercise import Cases, exercise
from .inputs import flags, floats, pick, whole


def _xml_boxes(generator: Generator) -> Cases:
    yield 21, 11, 60, 50, 200, 100
    for _ in range(4):
        x, y = pick(generator, 1, 90), pick(generator, 1, 90)
        yield x, y, x + pick(generator, 5, 90), y + pick(generator, 5, 90), pick(generator, 300, 500), 200


@exercise(
    _xml_boxes,
    {
        "xmin and ymin are taken as written. VOC counts from 1, so each is one less.": (
            lambda a, b, c, d, w, h: xml_to_row(a + 1, b + 1, c, d, w, h)
        ),
        "you took 1 from all four. The last pixel is included, so xmax and ymax stay.": (
            lambda a, b, c, d, w, h: xml_to_row(a, b, c - 1, d - 1, w, h)
        ),
        "you gave the top left corner. YOLO wants the centre.": (
            lambda a, b, c, d, w, h: floats((a - 1) / w, (b - 1) / h, (c - a + 1) / w, (d - b + 1) / h)
        ),
        "it is still in pixels. Divide by the image's width and height.": (
            lambda a, b, c, d, *_: xml_to_row(a, b, c, d, 1, 1)
        ),
        "the image's width and height are swapped.": (lambda a, b, c, d, w, h: xml_to_row(a, b, c, d, h, w)),
    },
)
def xml_to_row(xmin: int, ymin: int, xmax: int, ymax: int, width: int, height: int) -> Tensor:
    return xyxy_to_cxcywh(pixels_to_unit(floats(xmin - 1, ymin - 1, xmax, ymax), (width, height)))


def _lines(generator: Generator) -> Cases:
    yield "1 0.2 0.3 0.2 0.4", 200, 100
    yield "12 0.5 0.5 1 1\n", 64, 48
    for _ in range(3):
        numbers = (0.1 + 0.3 * torch.rand(4, generator=generator)).tolist()
        yield f"{pick(generator, 0, 30)} " + " ".join(f"{each:.4f}" for each in numbers), pick(generator, 300, 500), 200


def _fields(line: str) -> Tensor:
    return floats(*map(float, line.split()[1:]))


@exercise(
    _lines,
    {
        "x and y are read as the top left corner. They are the centre.": (
            lambda line, w, h: (
                int(line.split()[0]),
                unit_to_pixels(_fields(line).view(2, 2).cumsum(0).flatten(), (w, h)),
            )
        ),
        "the box is still in fractions of the image. Multiply by its width and height.": (
            lambda line, *_: read_row(line, 1, 1)
        ),
        "the image's width and height are swapped.": (lambda line, w, h: read_row(line, h, w)),
        "you read only the first character of the class. It can have two digits.": (
            lambda line, w, h: (int(line[0]), read_row(line, w, h)[1])
        ),
    },
)
def read_row(line: str, width: int, height: int) -> tuple[int, Tensor]:
    return int(line.split()[0]), unit_to_pixels(cxcywh_to_xyxy(_fields(line)), (width, height))


def _renamings(generator: Generator) -> Cases:
    yield whole(0, 1, 2, 1), ["chin", "mask", "none"], {"chin": "bad", "mask": "good", "none": "bad"}, ["bad", "good"]
    yield whole(2, 0, 1), ["bus", "car", "van"], {"van": "car"}, ["car", "bus"]
    old = [f"c{k}" for k in range(6)]
    yield (
        torch.randint(6, (12,), generator=generator),
        old,
        {each: "xyz"[pick(generator, 0, 2)] for each in old},
        list("zxy"),
    )


@exercise(
    _renamings,
    {
        "the numbers are unchanged. A label is a place in a list, and the list is a new one.": (
            lambda labels, *_: labels
        ),
        "you sorted the new classes. Their order is given.": (
            lambda k, old, names, new: merge_labels(k, old, names, sorted(new))
        ),
    },
)
def merge_labels(labels: Tensor, classes: list[str], renames: dict[str, str], new_classes: list[str]) -> Tensor:
    return whole(*(new_classes.index(renames.get(name, name)) for name in classes))[labels]


def _splits(generator: Generator) -> Cases:
    yield whole(0, 0, 0, 1, 1, 2), flags(0, 1, 1, 1, 1, 0)
    yield whole(0, 0, 0, 1), flags(0, 0, 1, 1)
    yield whole(0, 1), flags(0, 1)
    for _ in range(3):
        yield torch.randint(12, (30,), generator=generator), torch.rand(30, generator=generator) < 0.4


@exercise(
    _splits,
    {
        "every test image that has a copy counts. Two copies that are both in the test part leak nothing.": (
            lambda g, t: int((g.bincount()[g[t]] > 1).sum())
        ),
        "you counted the training images that have a copy in the test part. Count the test images.": (
            lambda g, t: count_leaks(g, ~t)
        ),
        "you counted groups. Each test image of a leaking group counts.": (
            lambda g, t: len({*g[t].tolist()} & {*g[~t].tolist()})
        ),
    },
)
def count_leaks(groups: Tensor, in_test: Tensor) -> int:
    return int(torch.isin(groups[in_test], groups[~in_test]).sum())


def _sized(generator: Generator) -> Cases:
    yield floats(8, 12, 14, 20, 30), flags(0, 0, 1, 1, 1), [0, 16, 32]
    yield floats(8, 16, 20), flags(0, 1, 0), [0, 16, 32]
    sizes = torch.cat([floats(5, 20, 50), 80 * torch.rand(30, generator=generator)])
    yield sizes, torch.rand(33, generator=generator) < 0.6, [0, 10, 30, 90]


def _bands(sizes: Tensor, edges: list[int]) -> Tensor:
    return (sizes >= floats(*edges[:-1])[:, None]) & (sizes < floats(*edges[1:])[:, None])


@exercise(
    _sized,
    {
        "you divided by all the objects. Divide by those in the band.": (
            lambda s, f, e: (_bands(s, e) & f).sum(1) / len(s)
        ),
        "each band also holds all the smaller objects. It has a lower edge too.": (
            lambda s, f, e: floats(*(f[s < high].float().mean() for high in e[1:]))
        ),
        "a size on an edge goes to the band below. It belongs to the band that starts there.": (
            lambda s, f, e: recall_by_size(s - 1e-3, f, e)
        ),
    },
)
def recall_by_size(sizes: Tensor, found: Tensor, edges: list[int]) -> Tensor:
    return (_bands(sizes, edges) & found).sum(dim=1) / _bands(sizes, edges).sum(dim=1)

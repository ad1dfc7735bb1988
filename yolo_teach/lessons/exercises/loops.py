"""The exercises that hold a detector together: augmenting an example and an epoch in lesson 07, and scoring in 08."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean
from typing import Any

import torch
from torch import Generator, Tensor, nn

from ...boxes import Truth
from ...data.augment.views import Views
from ...evaluation.scoring import SCORING_MAX_IOU, SCORING_THRESHOLD
from ...families.yolov1 import Look
from ...grid import Grid
from ...metrics import mean_average_precision
from ..exercise import Cases, Function, exercise
from .inputs import flags, floats, near, random_boxes, whole
from .training import mirror_boxes, move_boxes, squared_errors, train_step


def _examples(generator: Generator) -> Cases:
    image = torch.arange(16.0).view(1, 4, 4) + 1
    boxes = floats([0, 0.25, 0.25, 0.5], [0.5, 0.5, 0.75, 1])
    yield image, boxes, whole(3, 5), 1.0, floats(0, 0), True
    yield image, boxes, whole(3, 5), 1.0, floats(0.25, 0), False
    yield image, boxes, whole(3, 5), 1.0, floats(0.25, 0), True
    yield image, torch.zeros(0, 4), whole(), 2.0, floats(0, 0.25), False
    for flip in (False, True):
        pixels = torch.rand(3, 6, 6, generator=generator)
        yield pixels, random_boxes(generator, 8), torch.arange(8), 1.5, floats(0.21, -0.13), flip


def _moved(image: Tensor, zoom: float, shift: Tensor) -> Tensor:
    views = Views(floats([zoom, zoom]), shift[None], torch.ones(1, 2), torch.ones(1))
    return views.move_patches(image.permute(1, 2, 0)[None].contiguous())[0].permute(2, 0, 1)


@exercise(
    _examples,
    {
        "the image is flipped, and its boxes are not.": lambda image, boxes, labels, zoom, shift, flip: augment(
            image.flip(-1) if flip else image, boxes, labels, zoom, shift, False
        ),
        "the boxes are flipped, and the image is not.": lambda image, boxes, labels, zoom, shift, flip: augment(
            image, mirror_boxes(boxes) if flip else boxes, labels, zoom, shift, False
        ),
        "the image is upside down. Its last axis runs from left to right.": lambda image, *rest: augment(
            image.flip(-1, -2) if rest[-1] else image, *rest
        ),
        "you flip last, which also reverses the shift. Flip first.": lambda *case: augment(
            *case[:4], case[4] * floats(-1 if case[5] else 1, 1), case[5]
        ),
        "a box was dropped and its label stayed, so later boxes have wrong labels. Select both.": lambda *case: (
            *augment(*case)[:2],
            case[2],
        ),
    },
)
def augment(
    image: Tensor, unit_boxes: Tensor, labels: Tensor, zoom: float, shift: Tensor, flip: bool
) -> tuple[Tensor, Tensor, Tensor]:
    if flip:
        image = image.flip(-1)
        unit_boxes = mirror_boxes(unit_boxes)
    unit_boxes, in_view = move_boxes(unit_boxes, zoom, shift)
    return _moved(image, zoom, shift), unit_boxes[in_view], labels[in_view]


def _batches(generator: Generator) -> Cases:
    for count in (2, 3):
        network = nn.Sequential(nn.Linear(1, 1), nn.BatchNorm1d(1)).eval()
        network[0].load_state_dict({"weight": floats([0.5]), "bias": floats(0)})
        loader = [tuple(torch.rand(2, 4, 1, generator=generator)) for _ in range(count)]
        yield network, "SGD", "one that halves the rate", squared_errors, loader


def _two_epochs(run: Function, network: nn.Sequential, _: str, __: str, *rest: Any) -> dict[str, Any]:
    optimizer = torch.optim.SGD(network.parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    seen = {}
    for which in ("first", "second"):
        seen[f"{which} epoch's loss"] = run(network.eval(), optimizer, scheduler, *rest)
        seen[f"rate after the {which} epoch"] = optimizer.param_groups[0]["lr"]
    return seen


def _epoch(
    network: nn.Module, optimizer: Any, scheduler: Any, loss_of: Function, loader: Any, fault: str = ""
) -> float:
    network.train(fault != "mode")
    losses = []
    for inputs, targets in loader:
        losses.append(train_step(network, optimizer, loss_of, inputs, targets))
        if fault not in ("once", "never"):
            scheduler.step()
    if fault == "once":
        scheduler.step()
    return {"sum": sum(losses), "last": losses[-1]}.get(fault, fmean(losses))


@exercise(
    _batches,
    {
        "the network is still in evaluation mode, so batch norm and dropout are off. Call network.train().": (
            lambda *case: _epoch(*case, fault="mode")
        ),
        "the rate never changes. Call scheduler.step() after each batch.": lambda *case: _epoch(*case, fault="never"),
        "the scheduler steps once an epoch. Ours counts batches.": lambda *case: _epoch(*case, fault="once"),
        "you returned the sum of the losses. Return their mean.": lambda *case: _epoch(*case, fault="sum"),
        "you returned the last batch's loss. Return the mean of all.": lambda *case: _epoch(*case, fault="last"),
    },
    observe=_two_epochs,
)
def train_epoch(network: nn.Module, optimizer: Any, scheduler: Any, loss_of: Function, loader: Iterable[Any]) -> float:
    return _epoch(network, optimizer, scheduler, loss_of, loader)


def _output(grid: Grid, boxes: Tensor, labels: Tensor, scores: Tensor) -> Tensor:
    """A tensor that detects those boxes. Its classes are one-hot, and only the first predictor is confident."""
    tensor = torch.zeros(grid.shape)
    for box, label, score in zip(boxes, labels, scores, strict=True):
        cell = grid.encode([box[None]], [label[None]])[0][0]
        confidences = grid.split(cell)[1]
        confidences[..., 0] *= score
        confidences[..., 1:] = 0
        tensor = torch.where(cell.any(dim=-1, keepdim=True), cell, tensor)
    return tensor


def _scored(generator: Generator) -> Cases:
    """The network is a dropout layer. In evaluation mode it hands on its input, which is a grid tensor already."""
    grid = Grid(7, 2, 4)
    a, b, c = floats([0.1, 0.1, 0.3, 0.3], [0.5, 0.1, 0.9, 0.5], [0.1, 0.6, 0.4, 0.9])
    beside_b = b + floats(0.05, 0, 0.05, 0)  # in the next cell, so that only NMS removes it

    def image(found: list[tuple[Tensor, int, float]], objects: list[tuple[Tensor, int, int]]) -> tuple[Any, ...]:
        boxes, labels, scores = zip(*found, strict=True)
        true_boxes, true_labels, difficult = zip(*objects, strict=True)
        tensor = _output(grid, torch.stack(boxes), whole(*labels), floats(*scores))
        return tensor[None], [torch.stack(true_boxes)], [whole(*true_labels)], [flags(*difficult)]

    yield nn.Dropout(0.9), [image([(a, 0, 0.9)], [(a, 0, 0), (b, 0, 0)])], 2
    yield nn.Dropout(0.9), [image([(a, 0, 0.9), (c, 2, 0.8)], [(a, 0, 0), (b, 1, 0)])], 2
    yield nn.Dropout(0.9), [image([(a, 0, 0.9), (b, 0, 0.002)], [(a, 0, 1), (b, 0, 0), (c, 0, 1)])], 2
    yield nn.Dropout(0.9), [image([(b, 0, 0.9), (beside_b, 0, 0.8), (a, 0, 0.7)], [(a, 0, 0), (b, 0, 0)])], 2
    yield (
        nn.Dropout(0.9),
        [image([(a, 0, 0.3)], [(b, 0, 0)]), image([(a, 0, 0.9), (b, 1, 0.5)], [(a, 0, 0), (b, 0, 0)])],
        2,
    )

    truths = [random_boxes(generator, count) for count in (4, 1, 5, 3)]
    labels = [torch.randint(3, (len(each),), generator=generator) for each in truths]
    tensors = []
    for boxes in truths:
        guesses = torch.randint(3, (12,), generator=generator)
        tensors.append(_output(grid, near(generator, boxes, 12), guesses, torch.rand(12, generator=generator)))
    truths[1], labels[1] = torch.zeros(0, 4), whole()
    difficult = [torch.arange(len(each)) == 2 for each in truths]
    halves = (slice(0, 3), slice(3, None))
    yield nn.Dropout(0.9), [(torch.stack(tensors[k]), truths[k], labels[k], difficult[k]) for k in halves], 2


@torch.no_grad()
def _score(network: nn.Module, loader: Iterable[Any], B: int, fault: str = "") -> float:
    network.eval()
    detections = []
    truths = []
    for inputs, *ground_truth in loader:
        for tensor, *truth in zip(network(inputs), *ground_truth, strict=True):
            grid = Grid(len(tensor), B, tensor.shape[-1] - 5 * B)
            look = Look(tensor, grid, tuple(map(str, range(grid.C))), (1, 1))
            threshold = 0.2 if fault == "threshold" else SCORING_THRESHOLD
            detections.append(look.detections(threshold, 1 if fault == "nms" else SCORING_MAX_IOU))
            truths.append(Truth(*truth))
    if fault == "difficult":
        truths = [replace(each, difficult=torch.zeros_like(each.difficult)) for each in truths]
    if fault == "each image":
        pairs = zip(detections, truths, strict=True)
        return fmean(mean_average_precision([found], [truth]).mean_ap for found, truth in pairs if len(truth))
    ap = mean_average_precision(detections, truths, "area" if fault == "area" else "11-point").ap
    if fault == "found only":
        return fmean(each for each in ap.values() if each)
    return sum(ap.values()) / (grid.C if fault == "all classes" else len(ap))


@exercise(
    _scored,
    {
        "you took the area. VOC2007 samples 11 levels of recall.": lambda *case: _score(*case, fault="area"),
        "you divided by C. A class with no object to find has no AP.": lambda *case: _score(*case, fault="all classes"),
        "a class with objects and no detection is left out. Its AP is 0.": lambda *case: _score(
            *case, fault="found only"
        ),
        "difficult objects count. They are not among the objects to find.": lambda *case: _score(
            *case, fault="difficult"
        ),
        "the threshold is too high. Scoring uses 0.001.": lambda *case: _score(*case, fault="threshold"),
        "NMS is missing, so duplicates count as false positives.": lambda *case: _score(*case, fault="nms"),
        "you averaged over images. Rank a class's detections from all the images together.": (
            lambda *case: _score(*case, fault="each image")
        ),
    },
)
def mean_ap(network: nn.Module, loader: Iterable[Any], B: int) -> float:
    return _score(network, loader, B)

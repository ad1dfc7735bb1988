"""The exercises of lesson 07."""

import copy
from typing import Any

import torch
from torch import Generator, Tensor, nn

from ...boxes import area
from ...data.augment.views import MIN_VISIBLE, Views
from ...presets import RECIPES
from ..exercise import Cases, Function, exercise
from .inputs import floats, random_boxes


def _lines(generator: Generator) -> Cases:
    for inputs, targets in ((floats([1.0], [2.0]), floats([3.0], [5.0])), torch.rand(2, 5, 1, generator=generator)):
        network = nn.Linear(1, 1)
        network.load_state_dict({"weight": floats([0.5]), "bias": floats(0)})
        yield network, "SGD", squared_errors, inputs, targets


def squared_errors(prediction: Tensor, target: Tensor) -> Tensor:
    """Two terms, so that they have to be added up."""
    return torch.stack([(prediction - target).square().mean(), prediction.square().mean()])


def _two_steps(step: Function, network: nn.Linear, _: str, *rest: Any) -> dict[str, Any]:
    optimizer, seen = torch.optim.SGD(network.parameters(), lr=0.05), {}
    for which in ("first", "second"):
        loss = step(network, optimizer, *rest)
        seen[f"{which} loss"] = "a tensor" if isinstance(loss, Tensor) else loss
        seen[f"weight after the {which} step"] = copy.deepcopy(network.weight.item())
    return seen


def _step(*case: Any, without: str = "") -> Any:
    network, optimizer, loss_of, inputs, targets = case
    terms = loss_of(network(inputs), targets)
    loss = terms.mean() if without == "sum" else terms.sum()
    if without != "zero_grad":
        optimizer.zero_grad()
    loss.backward()
    if without != "step":
        optimizer.step()
    return loss if without == "item" else loss.item()


@exercise(
    _lines,
    {
        "the gradients of the last step are still there, and add up. Call optimizer.zero_grad() before backward().": (
            lambda *case: _step(*case, without="zero_grad")
        ),
        "the weights never change. Call backward() and then optimizer.step(), with no zero_grad() between.": (
            lambda *case: _step(*case, without="step")
        ),
        "you took the mean of the terms. The loss is their sum.": (lambda *case: _step(*case, without="sum")),
        "you returned the tensor, which drags its whole graph along. Return loss.item().": (
            lambda *case: _step(*case, without="item")
        ),
    },
    observe=_two_steps,
)
def train_step(network: nn.Module, optimizer: Any, loss_of: Function, inputs: Tensor, targets: Tensor) -> float:
    return _step(network, optimizer, loss_of, inputs, targets)


def _boxes(generator: Generator) -> Cases:
    yield (floats([0.1, 0.2, 0.4, 0.7]),)
    yield (random_boxes(generator, 5),)
    yield (torch.zeros(0, 4),)


def _moved(unit_boxes: Tensor, scale: tuple[float, float], shift: Tensor) -> tuple[Tensor, Tensor]:
    views = Views(floats(scale), shift[None], torch.ones(1, 2), torch.ones(1))
    return views.move_boxes(unit_boxes, torch.zeros(len(unit_boxes), dtype=torch.long))


@exercise(
    _boxes,
    {
        "x1 is now to the right of x2. In a flip the right edge becomes the left: swap them.": (
            lambda b: mirror_boxes(b)[:, [2, 1, 0, 3]]
        ),
        "y is flipped too. The image is only turned left to right.": (lambda b: 1 - b[:, [2, 3, 0, 1]]),
        "you overwrote x1 and then used it for x2. Compute both from the old values.": (
            lambda b: torch.stack([1 - b[:, 2], b[:, 1], b[:, 2], b[:, 3]], 1)
        ),
    },
)
def mirror_boxes(unit_boxes: Tensor) -> Tensor:
    return _moved(unit_boxes, (-1, 1), torch.zeros(2))[0]


def _views(generator: Generator) -> Cases:
    yield floats([0.4, 0.4, 0.6, 0.7]), 2.0, floats(0.1, 0)
    yield floats([0.6, 0.4, 0.9, 0.6], [0.75, 0.4, 0.95, 0.6]), 1.0, floats(0.2, 0)
    yield floats([0.65, 0.4, 0.95, 0.6]), 2.0, floats(0.1, 0)
    for zoom in (0.7, 1.6):
        yield random_boxes(generator, 12), zoom, 0.6 * torch.rand(2, generator=generator) - 0.3


def _uncut(unit_boxes: Tensor, zoom: float, shift: Tensor) -> tuple[Tensor, Tensor]:
    return (unit_boxes - 0.5) * zoom + 0.5 + shift.repeat(2), move_boxes(unit_boxes, zoom, shift)[1]


@exercise(
    _views,
    {
        "you zoomed about the top-left corner. Subtract 0.5 first, and add it again after.": (
            lambda b, zoom, shift: move_boxes(b, zoom, shift + (zoom - 1) / 2)
        ),
        "the shift is zoomed too. Zoom first, then shift.": (lambda b, zoom, shift: move_boxes(b, zoom, shift * zoom)),
        "the boxes are not cut off at the image's edges. Clamp them to 0..1.": _uncut,
        "any sliver counts as in view. More than 30% of the moved box must be.": (
            lambda *case: (move_boxes(*case)[0], area(move_boxes(*case)[0]) > 0)
        ),
        "you compared with the area before the zoom. Compare with the moved box, before it is cut off.": (
            lambda b, *rest: (move_boxes(b, *rest)[0], area(move_boxes(b, *rest)[0]) > MIN_VISIBLE * area(b))
        ),
    },
)
def move_boxes(unit_boxes: Tensor, zoom: float, shift: Tensor) -> tuple[Tensor, Tensor]:
    return _moved(unit_boxes, (zoom, zoom), shift)


def _epochs(generator: Generator) -> Cases:
    for epoch in (0, 2.5, 5, 74, 75, 77, 104, 105, 134):
        yield (epoch,)
    for epoch in (torch.rand(4, generator=generator) * floats(5, 5, 135, 135)).tolist():
        yield (epoch,)


@exercise(
    _epochs,
    {
        "there is no warm-up. At the full rate, the first steps make the paper's network diverge.": (
            lambda e: paper_rate(max(e, 5))
        ),
        "the warm-up starts from 0. It starts from 0.001.": (lambda e: 0.002 * e if e < 5 else paper_rate(e)),
        "each drop comes one epoch late. Epochs count from 0, so epoch 75 is the first at the lower rate.": (
            lambda e: paper_rate(e - 1e-06 if e in (75, 105) else e)
        ),
        "the 75 epochs start after the warm-up. Here they include it, so that the run has 135 in all.": (
            lambda e: paper_rate(e if e < 10 else e - 5)
        ),
    },
)
def paper_rate(epoch: float) -> float:
    return RECIPES["paper"].rate(epoch / 135)

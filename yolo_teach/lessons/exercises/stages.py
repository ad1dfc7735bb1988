"""The exercises of lesson 02."""

import torch
from torch import Generator, Tensor

from ...boxes import cxcywh_to_xyxy, iou, xyxy_to_cxcywh
from ..exercise import Cases, exercise
from .inputs import floats, near, pick, random_boxes


def _pictures(generator: Generator) -> Cases:
    yield 6, 4, 2, 2
    yield 7, 5, 4, 1
    for _ in range(3):
        yield pick(generator, 60, 90), pick(generator, 30, 50), pick(generator, 10, 30), pick(generator, 7, 20)


def _windows(xs: range, ys: range, side: int) -> Tensor:
    return floats(*([x, y, x + side, y + side] for y in ys for x in xs)).view(-1, 4)


@exercise(
    _pictures,
    {
        "the last window is missing when it ends exactly at the edge. `range` stops before its end: add 1.": (
            lambda w, h, side, step: window_boxes(w - 1, h - 1, side, step)
        ),
        "some windows stick out of the image. The last may start at width − side.": (
            lambda w, h, side, step: _windows(range(0, w, step), range(0, h, step), side)
        ),
        "you go down the columns first. Make y the outer loop.": (
            lambda w, h, side, step: window_boxes(h, w, side, step)[:, [1, 0, 3, 2]]
        ),
        "you step by the window's side. Step by the stride, so that windows overlap.": (
            lambda w, h, side, _: window_boxes(w, h, side, side)
        ),
    },
)
def window_boxes(width: int, height: int, side: int, stride: int) -> Tensor:
    return _windows(range(0, width - side + 1, stride), range(0, height - side + 1, stride), side)


def _proposals(generator: Generator) -> Cases:
    yield floats([0, 0, 10, 10], [0, 0, 10, 9], [50, 50, 60, 60]), floats([0, 0, 10, 10], [20, 0, 30, 10])
    yield floats([0, 0, 10, 5]), floats([0, 0, 10, 10])
    for count in (3, 5, 9, 9):
        objects = random_boxes(generator, count)
        yield near(generator, objects, count + 1), objects


@exercise(
    _proposals,
    {
        "you counted the good proposals. That is precision; recall asks which objects are covered.": (
            lambda p, t: proposal_recall(t, p)
        ),
        "an object with two good proposals counts twice. Take the best proposal for each object.": (
            lambda p, t: (iou(p[:, None], t) >= 0.5).sum() / len(t)
        ),
        "an IoU of exactly 0.5 does not count. It should.": (
            lambda p, t: (iou(p[:, None], t) > 0.5).any(0).float().mean()
        ),
        "you returned the number of objects found. Divide by how many there are.": (
            lambda p, t: proposal_recall(p, t) * len(t)
        ),
    },
)
def proposal_recall(proposals: Tensor, true_boxes: Tensor) -> float:
    return float((iou(proposals[:, None], true_boxes) >= 0.5).any(dim=0).float().mean())


def _corrections(generator: Generator) -> Cases:
    yield floats([0, 0, 100, 50]), floats([0.1, -0.2, 0, 0])
    yield floats([0, 0, 100, 50]), floats([0, 0, 0.6931, 0])
    yield 300 * random_boxes(generator, 5), 0.3 * torch.randn(5, 4, generator=generator)


def _corrected(proposals: Tensor, step: Tensor, factor: Tensor) -> Tensor:
    centre, size = xyxy_to_cxcywh(proposals).chunk(2, dim=-1)
    return cxcywh_to_xyxy(torch.cat([centre + step * size, size * factor], dim=-1))


@exercise(
    _corrections,
    {
        "you moved the centre by t pixels. It moves by t times the proposal's size.": (
            lambda p, t: _corrected(p, t[:, :2] / (p[:, 2:] - p[:, :2]), t[:, 2:].exp())
        ),
        "the size is multiplied by 1 + t. It should be by exp(t), which can never make it negative.": (
            lambda p, t: _corrected(p, t[:, :2], 1 + t[:, 2:])
        ),
        "you moved the centre by the new size. Use the proposal's.": (
            lambda p, t: _corrected(p, t[:, :2] * t[:, 2:].exp(), t[:, 2:].exp())
        ),
        "you returned centres and sizes. Convert back to corners.": (lambda p, t: xyxy_to_cxcywh(correct_boxes(p, t))),
        "the new size is exp(t) alone. Multiply it by the size of the proposal.": (
            lambda p, t: _corrected(p, t[:, :2], t[:, 2:].exp() / (p[:, 2:] - p[:, :2]))
        ),
    },
)
def correct_boxes(proposals: Tensor, corrections: Tensor) -> Tensor:
    return _corrected(proposals, corrections[:, :2], corrections[:, 2:].exp())


def _detectors(generator: Generator) -> Cases:
    yield floats(45, 7, 18), floats(63, 73, 62)
    yield floats(155, 45, 7, 18), floats(52, 63, 73, 62)
    yield floats(10, 10, 5), floats(50, 60, 60)
    for count in (6, 12):
        yield torch.rand(count, generator=generator), torch.rand(count, generator=generator)


@exercise(
    _detectors,
    {
        "you kept only the fastest and the most accurate. One in between can be unbeaten too.": (
            lambda f, s: (f == f.max()) | (s == s.max())
        ),
        "a tie counts as being beaten, perhaps even by itself. Compare with >, not with ≥.": (
            lambda f, s: ((f >= f[:, None]) & (s >= s[:, None])).sum(1) == 1
        ),
        "you marked the beaten ones. Turn the answer round with ~.": (lambda f, s: ~unbeaten(f, s)),
        "you marked those that beat nobody. Look along the other axis.": (lambda f, s: unbeaten(-f, -s)),
        "losing on one count is enough, or each detector is held against itself with ≥. Another must be strictly better on both.": (
            lambda f, s: ~((f > f[:, None]) | (s > s[:, None])).any(1)
        ),
    },
)
def unbeaten(fps: Tensor, scores: Tensor) -> Tensor:
    return ~((fps > fps[:, None]) & (scores > scores[:, None])).any(dim=1)

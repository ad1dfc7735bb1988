"""The exercises of lesson 06."""

import torch
from torch import Generator, Tensor
from torch.nn.functional import one_hot

from ... import loss as library
from ...boxes import iou, xyxy_to_cxcywh
from ...grid import Grid
from ..exercise import Cases, Function, exercise
from .gradients import taking_gradients, with_gradients
from .inputs import floats, random_boxes


def _rivals(generator: Generator) -> Cases:
    true = floats([[0.4, 0.4, 0.6, 0.6]] * 2)
    yield floats([[0.3, 0.3, 0.7, 0.7], [0.4, 0.4, 0.6, 0.7]]), true, floats([1])
    yield floats([[0.3, 0.3, 0.7, 0.7], [0.4, 0.4, 0.6, 0.7]]), 0 * true, floats([0])
    yield floats([[0.4, 0.4, 0.6, 0.7]] * 2), true, floats([1])
    yield floats([[0.0, 0.0, 0.1, 0.1], [0.65, 0.4, 0.85, 0.6]]), true, floats([1])
    yield floats([[0.61, 0.1, 0.7, 0.9], [0.61, 0.4, 0.85, 0.6]]), true, floats([1])
    yield floats([[0.61, 0.1, 0.7, 0.9], [0.8, 0.4, 1.0, 0.6]]), true, floats([1])
    for shape in ((12, 3), (2, 3, 3, 2)):
        occupied = (torch.rand(*shape[:-1], 1, generator=generator) < 0.7).float()
        yield (
            random_boxes(generator, *shape),
            random_boxes(generator, *shape[:-1], 1).expand(*shape, 4).clone(),
            occupied,
        )


def _nearest(boxes: Tensor, true_boxes: Tensor, occupied: Tensor, measure: Function) -> Tensor:
    overlap, distance = iou(boxes, true_boxes), (measure(boxes) - measure(true_boxes)).square().sum(dim=-1)
    return _marked(torch.where(overlap.amax(-1) > 0, overlap.argmax(-1), distance.argmin(-1)), boxes, occupied)


def _marked(winner: Tensor, boxes: Tensor, occupied: Tensor) -> Tensor:
    return one_hot(winner, boxes.shape[-2]) * occupied


@exercise(
    _rivals,
    {
        "every box of an occupied cell is responsible. Only the best is.": (lambda b, t, o: o.expand(b.shape[:-1])),
        "an empty cell has a responsible box too. Multiply by `occupied`.": (
            lambda b, t, o: responsible(b, t, torch.ones_like(o))
        ),
        "two equal boxes both win. Use argmax, which picks the first.": (
            lambda b, t, o: (iou(b, t) == iou(b, t).amax(-1, keepdim=True)) * o
        ),
        "box 0 wins when no box touches the object. Then the nearest should.": (
            lambda b, t, o: _marked(iou(b, t).argmax(-1), b, o)
        ),
        "the distance is between centres only. Take it over cx, cy, w and h.": (
            lambda b, t, o: _nearest(b, t, o, lambda each: xyxy_to_cxcywh(each)[..., :2])
        ),
        "the distance is between corners. Convert both boxes with `to_centre` first.": (
            lambda b, t, o: _nearest(b, t, o, lambda each: each)
        ),
    },
    observe=taking_gradients,
)
def responsible(boxes: Tensor, true_boxes: Tensor, occupied: Tensor) -> Tensor:
    return _marked(library.responsible_predictor(boxes, true_boxes), boxes, occupied)


def _masks(generator: Generator, *shape: int) -> Tensor:
    winners = one_hot(torch.randint(2, shape, generator=generator), 2).float()
    return winners * (torch.rand(*shape, 1, generator=generator) < 0.6)


def _coordinates(generator: Generator) -> Cases:
    true, mask = floats([[0.5, 0.5, 0.4, 0.6]] * 2), floats([0, 1])
    yield floats([[0.9, 0.1, 0.2, 0.2], [0.6, 0.3, 0.5, 0.9]]), true, mask
    yield floats([[0.9, 0.1, 0.2, 0.2], [0.6, 0.3, -0.1, 0.0]]), true, mask
    yield floats([[0.9, 0.1, 0.2, 0.2]] * 2), 0 * true, 0 * mask
    for shape in ((6,), (2, 3, 3)):
        yield *torch.rand(2, *shape, 2, 4, generator=generator), _masks(generator, *shape)


def _squared(a: Tensor, b: Tensor | float, mask: Tensor) -> Tensor:
    return (mask * (a - b) ** 2).sum()


@exercise(
    _coordinates,
    {
        "all the boxes count. Only the responsible ones do: multiply by the mask.": (
            lambda c, t, m: centre_loss(c, t, torch.ones_like(m))
        ),
        "you took a mean. The paper adds the errors up.": (lambda c, t, m: centre_loss(c, t, m) / (2 * m.numel())),
        "λ is in it already. Leave that to the last exercise.": (lambda *case: 5 * centre_loss(*case)),
        "all four numbers count. This term has only x and y.": (lambda *case: centre_loss(*case) + size_loss(*case)),
        "you took absolute errors. They are squared.": (lambda c, t, m: (m[..., None] * (c - t)[..., :2].abs()).sum()),
        "you took the mean over the boxes. The paper adds them up.": (lambda c, t, m: centre_loss(c, t, m) / m.numel()),
    },
    observe=with_gradients("coordinates"),
)
def centre_loss(coordinates: Tensor, true_coordinates: Tensor, mask: Tensor) -> Tensor:
    return _squared(coordinates[..., :2], true_coordinates[..., :2], mask[..., None])


@exercise(
    _coordinates,
    {
        "you took roots. These numbers are roots already, and the root of a negative prediction is NaN.": (
            lambda c, t, m: size_loss(c.sqrt(), t.sqrt(), m)
        ),
        "you took roots, guarded by abs or sign. No root is needed: the network predicts √w and √h themselves.": (
            lambda c, t, m: size_loss(c.sign() * c.abs().sqrt(), t.sqrt(), m)
        ),
        "you squared the outputs into widths first. The point is to compare the roots.": (
            lambda c, t, m: size_loss(c**2, t**2, m)
        ),
        "all the boxes count. Only the responsible ones do: multiply by the mask.": (
            lambda c, t, m: size_loss(c, t, torch.ones_like(m))
        ),
        "you took x and y. The sizes are the last two of the four.": centre_loss,
        "you took the root of the prediction, as the equation seems to ask. It is a root already, and may be negative.": (
            lambda c, t, m: size_loss(c.sqrt(), t, m)
        ),
    },
    observe=with_gradients("coordinates"),
)
def size_loss(coordinates: Tensor, true_coordinates: Tensor, mask: Tensor) -> Tensor:
    return _squared(coordinates[..., 2:], true_coordinates[..., 2:], mask[..., None])


def _confidences(generator: Generator) -> Cases:
    yield floats([0.3, 0.9]), floats([0.2, 0.6]), floats([0, 1])
    yield floats([0.3, 0.9], [0.2, 0.1]), floats([0.2, 0.6], [0, 0]), floats([0, 1], [0, 0])
    yield floats([0.2, 0.1]), floats([0, 0]), floats([0, 0])
    yield *torch.rand(2, 2, 3, 3, 2, generator=generator), _masks(generator, 2, 3, 3)


@exercise(
    _confidences,
    {
        "the target is 1. It is the box's IoU, so that confidence also says how well the box fits.": (
            lambda c, _, m: _squared(c, 1, m)
        ),
        "the gradient flows into the IoU, which would teach a doubtful box to fit worse. Use overlap.detach().": _squared,
        "all the boxes count. Only the responsible ones do: multiply by the mask.": (
            lambda c, o, m: object_loss(c, o, torch.ones_like(m))
        ),
    },
    observe=with_gradients("confidence", "overlap"),
)
def object_loss(confidence: Tensor, overlap: Tensor, mask: Tensor) -> Tensor:
    return _squared(confidence, overlap.detach(), mask)


def _idle(generator: Generator) -> Cases:
    return ((confidence, mask) for confidence, _, mask in _confidences(generator))


@exercise(
    _idle,
    {
        "the losing box of an occupied cell is left out. Then nothing would ever lower its confidence.": (
            lambda c, m: _squared(c, 0, 1 - m.amax(-1, keepdim=True))
        ),
        "the responsible box counts too. It has a target of its own.": (lambda c, m: (c**2).sum()),
        "the mask is the wrong way round. This term is for the boxes where it is 0.": (lambda c, m: _squared(c, 0, m)),
        "λ is in it already. Leave that to the last exercise.": (lambda c, m: 0.5 * no_object_loss(c, m)),
        "only one box of each cell counts. Every box that is not responsible does.": (
            lambda c, m: ((1 - m) * c**2).amax(-1).sum()
        ),
    },
    observe=with_gradients("confidence"),
)
def no_object_loss(confidence: Tensor, mask: Tensor) -> Tensor:
    return _squared(confidence, 0, 1 - mask)


def _classes(generator: Generator) -> Cases:
    yield floats([0.1, 0.7, 0.2], [0.5, 0.4, 0.3]), floats([0, 1, 0], [0, 0, 0]), floats([1], [0])
    yield floats([0.5, 0.4, 0.3]), floats([0, 0, 0]), floats([0])
    occupied = _masks(generator, 2, 3, 3).sum(dim=-1, keepdim=True)
    true = one_hot(torch.randint(5, (2, 3, 3), generator=generator), 5) * occupied
    yield torch.rand(2, 3, 3, 5, generator=generator), true, occupied


@exercise(
    _classes,
    {
        "empty cells count too. Their class is undefined: multiply by `occupied`.": (
            lambda p, t, o: ((p - t) ** 2).sum()
        ),
        "only the true class counts. The others are pulled to 0 as well.": (lambda p, t, o: _squared(p, t, t)),
        "you applied a softmax. The outputs are compared as they are.": (
            lambda p, t, o: class_loss(p.softmax(-1), t, o)
        ),
        "you used cross-entropy. A fair choice, and YOLOv3's; but YOLOv1 squares every error.": (
            lambda p, t, o: -(t * p.log_softmax(-1)).sum()
        ),
    },
    observe=with_gradients("class_probs"),
)
def class_loss(class_probs: Tensor, true_classes: Tensor, occupied: Tensor) -> Tensor:
    return _squared(class_probs, true_classes, occupied)


def _batches(generator: Generator) -> Cases:
    prediction = floats(0.9, 0.1, 0.2, 0.2, 0.3, 0.6, 0.3, 0.5, 0.9, 0.9, 0.3, 0.7).view(1, 1, 1, 12)
    target = floats(*[0.5, 0.5, 0.4, 0.6, 1] * 2, 0, 1).view(1, 1, 1, 12)
    yield prediction, target, 2, 5.0, 0.5
    yield prediction.repeat(2, 1, 1, 1), target.repeat(2, 1, 1, 1), 2, 5.0, 0.5
    yield prediction, 0 * target, 2, 5.0, 0.5
    for grid in (Grid(2, 2, 3), Grid(7, 3, 4)):
        labels = torch.randint(grid.C, (3, 5), generator=generator)
        target, _ = grid.encode(list(random_boxes(generator, 3, 5)), list(labels))
        yield 1.2 * torch.rand(target.shape, generator=generator) - 0.1, target, grid.B, 2.0, 0.25


def _iou_of_outputs(prediction: Tensor, target: Tensor, B: int, *lambdas: float) -> Tensor:
    """The loss, with the network's four numbers taken for a box without decoding."""
    grid = Grid(prediction.shape[1], B, prediction.shape[-1] - 5 * B)
    (boxes, confidence, probs), (true, has_object, classes) = grid.split(prediction), grid.split(target)
    mask = responsible(boxes, true, has_object[..., :1])
    terms = (
        centre_loss(boxes, true, mask),
        size_loss(boxes, true, mask),
        object_loss(confidence, iou(boxes, true), mask),
    )
    rest = no_object_loss(confidence, mask), class_loss(probs, classes, has_object[..., :1])
    return torch.stack([*terms, *rest]) * floats(lambdas[0], lambdas[0], 1, lambdas[1], 1) / len(prediction)


@exercise(
    _batches,
    {
        "the λs are missing.": (lambda p, t, B, *_: yolo_loss(p, t, B, 1, 1)),
        "the λs are fixed at 5 and 0.5. Use the arguments.": (lambda p, t, B, *_: yolo_loss(p, t, B, 5, 0.5)),
        "λ_coord weighs only the centre. It weighs the size too.": (
            lambda p, t, B, a, b: yolo_loss(p, t, B, a, b) / floats(1, a, 1, 1, 1)
        ),
        "the images are added up. Divide by N, so that the batch size does not act as a learning rate.": (
            lambda p, *rest: yolo_loss(p, *rest) * len(p)
        ),
        "you returned the total. Return the five terms, with torch.stack.": (lambda *case: yolo_loss(*case).sum()),
        "IoU is taken of x, y, √w, √h as if they were corners. Decode both tensors first.": _iou_of_outputs,
    },
    observe=with_gradients("prediction"),
)
def yolo_loss(prediction: Tensor, target: Tensor, B: int, lambda_coord: float, lambda_noobj: float) -> Tensor:
    grid = Grid(prediction.shape[1], B, prediction.shape[-1] - 5 * B)
    return torch.stack(library.yolo_loss(prediction, target, grid, lambda_coord, lambda_noobj))

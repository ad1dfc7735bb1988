import math

import pytest
import torch

from yolo_teach.grid import Grid
from yolo_teach.loss import yolo_loss

ONE = Grid(S=1, B=2, C=2)


def slow_loss(output, objects, S, B, C):
    """Equation 3 for one image, cell by cell. `objects` are (x, y, w, h, class), in shares of the image."""

    def overlap(a, b):
        across, down = (
            min(a[i] + a[i + 2] / 2, b[i] + b[i + 2] / 2) - max(a[i] - a[i + 2] / 2, b[i] - b[i + 2] / 2)
            for i in (0, 1)
        )
        shared = max(across, 0) * max(down, 0)
        return shared / (a[2] * a[3] + b[2] * b[3] - shared)

    terms = torch.zeros(5, dtype=torch.float64)
    for row in range(S):
        for column in range(S):
            cell, chosen = output[row, column], None
            here = [each for each in objects if (int(each[1] * S), int(each[0] * S)) == (row, column)]
            if here:
                x, y, w, h, label = max(here, key=lambda each: each[2] * each[3])
                slots = [cell[5 * b : 5 * b + 4].tolist() for b in range(B)]
                boxes = [((column + p) / S, (row + q) / S, r * r, s * s) for p, q, r, s in slots]
                ious = [overlap(box, (x, y, w, h)) for box in boxes]
                distances = [math.dist(box, (x, y, w, h)) for box in boxes]
                chosen = ious.index(max(ious)) if max(ious) > 0 else distances.index(min(distances))
                px, py, root_w, root_h, confidence = cell[5 * chosen : 5 * chosen + 5]
                terms[0] += 5 * ((px - (x * S - column)) ** 2 + (py - (y * S - row)) ** 2)
                terms[1] += 5 * ((root_w - math.sqrt(w)) ** 2 + (root_h - math.sqrt(h)) ** 2)
                terms[2] += (confidence - ious[chosen]) ** 2
                terms[4] += sum((cell[5 * B + c] - int(c == label)) ** 2 for c in range(C))
            terms[3] += 0.5 * sum(cell[5 * b + 4] ** 2 for b in range(B) if b != chosen)
    return terms


def targets_for(grid, images):
    boxes = [torch.tensor([[x - w / 2, y - h / 2, x + w / 2, y + h / 2] for x, y, w, h, _ in each]) for each in images]
    labels = [torch.tensor([row[4] for row in each]).long() for each in images]
    return grid.encode([each.view(-1, 4) for each in boxes], labels)[0]


def random_objects(count, classes):
    rows = []
    for x, y, w, h, c in torch.rand(count, 5).tolist():
        rows.append((x, y, 2 * min(x, 1 - x) * (0.1 + 0.9 * w), 2 * min(y, 1 - y) * (0.1 + 0.9 * h), int(c * classes)))
    return rows


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("S", "B", "C"), [(7, 2, 20), (1, 1, 1), (3, 3, 4)])
def test_terms_and_gradient_agree_with_the_slow_loop(S, B, C, seed):
    torch.manual_seed(seed)
    grid, images = Grid(S, B, C), [random_objects(count, C) for count in (0, 1, 12)]
    output = (0.6 * torch.randn(3, *grid.shape) + 0.3).requires_grad_()
    fast = yolo_loss(output, targets_for(grid, images), grid)
    slow = sum(slow_loss(each, objects, S, B, C) for each, objects in zip(output, images, strict=True)) / 3

    torch.testing.assert_close(torch.stack(fast), slow.float(), rtol=1e-4, atol=1e-4)
    gradients = [torch.autograd.grad(total, output)[0] for total in (fast.total, slow.sum())]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_confidence_aims_at_the_detached_iou_and_the_loser_at_zero():
    root = 0.5**0.5
    output = torch.tensor([[[[0.1, 0.1, 0.1, 0.1, 0.6, 0.5, 0.5, root, 0.5, 0.9, 1, 0]]]], requires_grad=True)
    loss = yolo_loss(output, targets_for(ONE, [[(0.5, 0.5, 0.5, 0.5, 0)]]), ONE)  # box 1 covers half the object
    assert [term.item() for term in loss] == pytest.approx(
        [0, 5 * (root - 0.5) ** 2, 0.4**2, 0.5 * 0.6**2, 0], abs=1e-6
    )
    assert torch.autograd.grad(loss.object, output)[0].flatten().nonzero().tolist() == [[9]]


@pytest.mark.parametrize("width", [-0.1, 0.0])
def test_a_negative_or_zero_width_stays_finite(width):
    output = torch.tensor([[[[0.5, 0.5, width, width, 0.5] * 2 + [1, 0]]]], requires_grad=True)
    loss = yolo_loss(output, targets_for(ONE, [[(0.5, 0.5, 0.25, 0.25, 0)]]), ONE).total
    loss.backward()
    assert loss.isfinite()
    assert output.grad.isfinite().all()
    assert output.grad[0, 0, 0, 2].item() == pytest.approx(10 * (width - 0.5))


def test_the_same_batch_twice_over_has_the_same_loss():
    output, target = torch.rand(2, 7, 7, 30), targets_for(Grid(), [random_objects(3, 20), random_objects(1, 20)])
    twice = yolo_loss(output.repeat(2, 1, 1, 1), target.repeat(2, 1, 1, 1), Grid())
    torch.testing.assert_close(twice, yolo_loss(output, target, Grid()))


def test_a_batch_with_no_objects_has_only_the_no_object_term():
    loss = yolo_loss(torch.full((2, 7, 7, 30), 0.5), targets_for(Grid(), [[], []]), Grid())
    assert [term.item() for term in loss] == [0, 0, 0, 0.5 * 98 * 0.25, 0]


def test_the_lambdas_scale_their_own_terms():
    output, target = torch.rand(1, 7, 7, 30), targets_for(Grid(), [random_objects(3, 20)])
    ratio = torch.stack(yolo_loss(output, target, Grid())) / torch.stack(yolo_loss(output, target, Grid(), 1, 1))
    assert ratio.tolist() == pytest.approx([5, 5, 1, 0.5, 1])

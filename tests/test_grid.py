import pytest
import torch

from yolo_teach.boxes import cxcywh_to_xyxy
from yolo_teach.families.yolov1 import Look
from yolo_teach.grid import Grid


def encode(boxes, labels, grid=None):
    targets, dropped = (grid or Grid()).encode([torch.tensor(boxes).view(-1, 4)], [torch.tensor(labels).long()])
    return targets[0], dropped


def test_worked_example():
    target, dropped = encode([[0.09, 0.28, 0.34, 0.92]], [11])  # centre (0.215, 0.6), size 0.25 × 0.64
    assert target[4, 1, :10].tolist() == pytest.approx([0.505, 0.2, 0.5, 0.8, 1] * 2, abs=1e-5)
    assert target[4, 1, 10:].tolist() == [c == 11 for c in range(20)]
    assert target.any(dim=-1).nonzero().tolist() == [[4, 1]]
    assert dropped == 0


def test_centres_on_the_edges_go_to_the_outer_cells():
    assert Grid().cell_of(torch.tensor([[0.0, 0], [1, 1], [1, 0]])).tolist() == [[0, 0], [6, 6], [6, 0]]
    target, _ = encode([[0.9, 0.9, 1.1, 1.1], [-0.1, -0.1, 0.1, 0.1]], [0, 1])
    assert target[..., 4].nonzero().tolist() == [[0, 0], [6, 6]]


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_larger_box_wins_a_shared_cell_and_the_other_is_counted(order):
    boxes = [[0.4, 0.4, 0.6, 0.6], [0.2, 0.2, 0.8, 0.8]]
    target, dropped = encode([boxes[i] for i in order], order)
    assert target[3, 3, 10:12].tolist() == [0, 1]
    assert target[3, 3, 2].item() == pytest.approx(0.6**0.5)
    assert dropped == 1


@pytest.mark.parametrize(("boxes", "labels", "dropped"), [([], [], 0), ([[0.5, 0.2, 0.5, 0.8]], [3], 1)])
def test_no_object_gives_zeros(boxes, labels, dropped):
    target, count = encode(boxes, labels)
    assert not target.any()
    assert count == dropped


@pytest.mark.parametrize("grid", [Grid(1, 1, 1), Grid(7, 2, 20), Grid(4, 3, 2), Grid(13, 5, 80)], ids=str)
def test_decoding_undoes_encoding(grid):
    images = []
    for _ in range(5):
        cells = torch.randperm(grid.S**2)[:4]
        centres = (torch.stack([cells % grid.S, cells // grid.S], 1) + 0.1 + 0.8 * torch.rand(len(cells), 2)) / grid.S
        sizes = 2 * torch.minimum(centres, 1 - centres) * (0.2 + 0.8 * torch.rand(len(cells), 2))
        images.append((cells, cxcywh_to_xyxy(torch.cat([centres, sizes], 1)), torch.randint(grid.C, cells.shape)))
    targets, dropped = grid.encode([each[1] for each in images], [each[2] for each in images])

    assert dropped == 0
    for target, (cells, boxes, labels) in zip(targets, images, strict=True):
        found = Look(target, grid, ("x",) * grid.C, (1, 1)).candidates(0.5)[:: grid.B]
        torch.testing.assert_close(found.boxes, boxes[cells.argsort()])
        assert found.labels.tolist() == labels[cells.argsort()].tolist()


def test_the_score_is_confidence_times_class_probability_and_two_negatives_make_none():
    cell = torch.tensor([[[0.5, 0.5, 0.5, 0.5, 0.8, 0.5, 0.5, 0.5, 0.5, -0.6, 0.5, -0.9]]])
    assert Grid(1, 2, 2).decode(cell).scores.flatten().tolist() == pytest.approx([0.4, 0, 0, 0])


@pytest.mark.parametrize(
    "call", [lambda: Grid(S=0), lambda: Grid().decode(torch.zeros(7, 7, 25)), lambda: encode([[0.0, 0, 1, 1]], [20])]
)
def test_what_does_not_fit_the_grid_is_refused(call):
    with pytest.raises(ValueError, match=r"must be|needs"):
        call()

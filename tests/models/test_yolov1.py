import pytest
import torch
from torch import nn

from yolo_teach import InputError, create, summary
from yolo_teach.grid import Grid
from yolo_teach.models.layers import ToGrid
from yolo_teach.models.yolov1 import design


def blank(name, B=2, **changes):
    """Shapes only: it takes no memory."""
    return design(name, **changes).build(Grid(B=B), blank=True)


@pytest.mark.parametrize(
    ("name", "B", "convolutions", "dense", "parameters"),
    [
        ("yolov1", 2, 24, 2, 271_703_550),
        ("fast-yolo", 2, 9, 3, 45_089_374),
        ("yolov1-local", 3, 24, 1, 197_301_875),
        ("yolov1-tiny", 2, 8, 1, 27_095_374),
    ],
)
def test_the_published_sizes(name, B, convolutions, dense, parameters):
    network = blank(name, B)
    assert [sum(isinstance(each, kind) for each in network.modules()) for kind in (nn.Conv2d, nn.Linear)] == [
        convolutions,
        dense,
    ]
    assert sum(each.numel() for each in network.parameters()) == parameters
    assert network(torch.zeros(2, 3, 448, 448, device="meta")).shape == (2, 7, 7, 5 * B + 20)


def test_the_summary_follows_figure_3():
    rows = summary(blank("yolov1"))
    assert [row.shape for row in rows if "pool" in row.layer] == [
        (64, 112, 112),
        (192, 56, 56),
        (512, 28, 28),
        (1024, 14, 14),
    ]
    assert [row.shape for row in rows[-4:]] == [(1024, 7, 7), (4096,), (4096,), (1470,)]
    assert (rows[0].parameters, rows[0].flops) == (7 * 7 * 3 * 64 + 64, 2 * 7 * 7 * 3 * 64 * 224 * 224)
    assert [row.receptive_field for row in rows[:4]] == [7, 9, 17, 21]
    assert "271,703,550" in repr(rows).splitlines()[-1]


def test_a_receptive_field_is_as_wide_as_the_pixels_that_have_a_gradient():
    network = create("yolov1", size=256, width=0.02).network
    first = nn.Sequential(*(nn.AvgPool2d(2) if isinstance(each, nn.MaxPool2d) else each for each in network.body[:13]))
    pixels = torch.rand(1, 3, 256, 256, requires_grad=True)
    first(pixels)[0, :, 8, 8].sum().backward()
    assert pixels.grad[0].ne(0).any(dim=0).any(dim=0).sum() == summary(network)[12].receptive_field


def test_a_backbones_summary_counts_everything(tiny):
    network = tiny().network
    rows = summary(network)
    assert sum(row.parameters for row in rows) == sum(each.numel() for each in network.parameters())
    assert rows[-1].shape == (3, 3, 12)


def test_width_and_batch_norm():
    network = blank("yolov1", width=0.25, batch_norm=True)
    assert [row.shape for row in summary(network)[-4:-2]] == [(256, 7, 7), (1024,)]
    assert sum(isinstance(each, nn.BatchNorm2d) for each in network.modules()) == 24


def test_the_classifier_is_the_first_twenty_convolutions_at_224():
    rows = summary(blank("yolov1", classifier=True))
    assert sum("conv" in row.layer for row in rows) == 20
    assert [row.shape for row in rows[-3:]] == [(1024, 7, 7), (1024, 1, 1), (20,)]


def test_an_untrained_network_guesses_medium_boxes_with_little_confidence():
    coordinates, confidences, _ = Grid().split(
        create("yolov1", size=128, width=0.1).predict(torch.rand(1, 3, 128, 128))
    )
    assert (coordinates - 0.5).abs().max() < 0.3
    assert confidences.abs().max() < 0.3


def test_darknets_order_and_back():
    to_grid, flat = ToGrid(Grid(2, 2, 3)), torch.arange(52.0)[None]
    assert to_grid(flat)[0, 0, 1].tolist() == [28, 29, 30, 31, 14, 32, 33, 34, 35, 15, 3, 4, 5]
    assert torch.equal(to_grid.inverse(to_grid(flat)), flat)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("yolo9", {}, "there are: yolov1, fast-yolo"),
        ("yolov1", {"frozen": False}, "no setting frozen"),
        ("yolov1", {"width": 0}, "width"),
        ("yolov1", {"size": 2048}, "the limit is 1,000,000,000"),
        ("timm:nothing", {}, "not the full name"),
    ],
)
def test_what_cannot_be_built_is_refused(name, changes, message):
    with pytest.raises(InputError, match=message):
        create(name, **changes)


def test_full_yolov1_trains_within_15_gigabytes_even_in_fp32():
    """Counted from shapes: what backward keeps for 32 images, the weights, gradients and Adam's two moments."""
    network, kept = blank("yolov1", batch_norm=True), {}
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.setdefault(id(tensor), tensor), lambda x: x):
        network(torch.zeros(32, 3, 448, 448, device="meta"))
    needed = sum(each.nbytes for each in kept.values()) + 4 * sum(each.nbytes for each in network.parameters())
    assert 5e9 < needed < 12e9

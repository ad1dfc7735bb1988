"""Augmentation of cached features, and the optimiser that trains on them."""

import pytest
import torch
from torch import nn

from yolo_teach import InputError
from yolo_teach.data.augment import Augmentation
from yolo_teach.training import Recipe
from yolo_teach.training.flip import FeatureFlip


def test_a_box_follows_its_patches_exactly():
    views = Augmentation(zoom=1.5, stretch=1.2, shift=0.3, flip=True).draw(200, torch.Generator().manual_seed(0))
    maps = torch.zeros(200, 21, 21, 1)
    maps[:, 4:13, 9:12] = 1
    boxes, in_view = views.move_boxes(torch.tensor([[9, 4, 12, 13]] * 200) / 21, torch.arange(200), side=21)
    assert in_view.sum() > 150
    for moved, box in zip(views.move_patches(maps)[in_view], 21 * boxes[in_view], strict=True):
        rows, columns = torch.where(moved[..., 0])
        torch.testing.assert_close(
            box, torch.stack([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]).float()
        )


def test_the_flip_learns_which_features_change_sign():
    signs, seen, new = torch.where(torch.arange(64) < 5, -1.0, 1.0), torch.randn(3000, 64), torch.randn(2, 4, 4, 64)
    maps = new.clone()
    FeatureFlip(seen, seen * signs).apply(maps, torch.tensor([True, False]))
    assert (maps[0] - new[0] * signs).abs().max() < 0.4
    assert torch.equal(maps[1], new[1])


def test_muon_keeps_a_gradients_directions_and_levels_their_strengths_in_fp32():
    u, _, v = torch.linalg.svd(torch.randn(90, 40), full_matrices=False)
    layer = nn.Linear(40, 90, bias=False)
    nn.init.zeros_(layer.weight)
    layer.weight.grad = u * torch.linspace(0.05, 1, 40) @ v
    Recipe(optimizer="muon", learning_rate=1 / (0.2 * 90**0.5)).make_optimizer(layer).step()
    result = -u.T @ layer.weight.detach() @ v.T
    assert (result - result.diagonal().diag()).abs().max() < 1e-4  # bf16 would leave a hundred times that
    assert 0.6 < result.diagonal().min() < result.diagonal().max() < 1.25


@pytest.mark.parametrize(
    "change",
    [
        {"zoom": 0},
        {"stretch": -1},
        {"colour": float("nan")},
        {"shift": 20},
        {"paste": 1.5},
        {"dropout": 1},
        {"flip": 0.5},
    ],
)
def test_an_augmentation_out_of_range_is_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change))):
        Augmentation(**change)

import pytest
import torch

from yolo_teach import InputError, create
from yolo_teach.presets import RECIPES
from yolo_teach.system.devices import choose_device
from yolo_teach.training import Recipe
from yolo_teach.training.step import choose_precision


@pytest.mark.parametrize(
    ("epoch", "rate"), [(0, 1e-3), (5, 1e-2), (74.9, 1e-2), (75, 1e-3), (104.9, 1e-3), (105, 1e-4), (134.9, 1e-4)]
)
def test_the_papers_schedule(epoch, rate):
    assert RECIPES["paper"].rate(epoch / 135) == pytest.approx(rate)


def test_the_papers_optimizer_moves_every_parameter_at_one_rate():
    body = create("fast-yolo", size=64, width=0.1).network.body
    optimizer = RECIPES["paper"].make_optimizer(body)
    assert isinstance(optimizer, torch.optim.SGD)
    assert {(g["momentum"], g["pace"], g["weight_decay"]) for g in optimizer.param_groups} == {
        (0.9, 1, 5e-4),
        (0.9, 1, 0),
    }
    assert sum(len(group["params"]) for group in optimizer.param_groups) == len(list(body.parameters()))


@pytest.mark.parametrize(
    "change", [{"epochs": 0}, {"learning_rate": float("nan")}, {"holdout": 1}, {"optimizer": "adam"}]
)
def test_a_setting_out_of_range_is_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change))):
        Recipe(**change)


@pytest.mark.parametrize(
    ("device", "has_bf16", "precision"),
    [
        ("cuda", True, "bf16"),
        ("cuda", False, "fp16"),
        ("mps", True, "fp32"),
        ("cpu", True, "bf16"),
        ("cpu", False, "fp32"),
    ],
)
def test_precision_follows_the_hardware(monkeypatch, device, has_bf16, precision):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bf16 or including_emulation)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bf16})
    assert choose_precision("auto", torch.device(device)) == precision


def test_a_named_device_wins_over_the_environment(monkeypatch):
    monkeypatch.setenv("YOLO_TEACH_DEVICE", "meta")
    assert (choose_device().type, choose_device("cpu").type) == ("meta", "cpu")

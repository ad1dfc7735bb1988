import json
import pickle
import subprocess
import sys

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from yolo_teach import InputError, load, photo
from yolo_teach.grid import Grid
from yolo_teach.models import checkpoint


@pytest.mark.parametrize("frozen", [True, False])
def test_a_checkpoint_carries_its_grid_classes_and_size(tiny, backbone_folder, tmp_path, frozen):
    detector = tiny(("é", "<b>", "c"), S=5, B=3, size=128, frozen=frozen)
    detector.save(tmp_path / "x.safetensors")
    loaded = load(tmp_path / "x.safetensors", backbone=backbone_folder if frozen else None)
    assert (loaded.network.grid, loaded.classes, loaded.network.design.size) == (Grid(5, 3, 3), ("é", "<b>", "c"), 128)
    torch.testing.assert_close(loaded.look(photo()).tensor, detector.look(photo()).tensor)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-100]),
        lambda path: path.write_bytes(pickle.dumps({"weights": 1})),
        lambda path: save_file({"x": torch.zeros(1)}, path),
    ],
    ids=["empty", "cut", "pickle", "foreign"],
)
def test_a_damaged_file_is_refused(tiny, tmp_path, damage):
    tiny().save(tmp_path / "x.safetensors")
    damage(tmp_path / "x.safetensors")
    with pytest.raises(InputError, match=r"x\.safetensors: damaged, or not a yolo_teach checkpoint"):
        load(tmp_path / "x.safetensors")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "newer yolo_teach"),
        ({"classes": ["one"]}, "1 class names for 2"),
        ({"grid": {"S": 3, "B": 3, "C": 2}}, "damaged"),
        ({"design": {"size": 10**6, "backbone": "x"}}, "input size"),
        ({"design": {"size": 96, "backbone": "hf-hub:someone/something"}}, "not the full name"),
    ],
)
def test_a_description_that_does_not_hold_is_refused(tiny, backbone_folder, tmp_path, change, message):
    tiny().save(tmp_path / "x.safetensors")
    with safe_open(tmp_path / "x.safetensors", "pt") as file:
        about = {**json.loads(file.metadata()["yolo_teach"]), **change}
    save_file(load_file(tmp_path / "x.safetensors"), tmp_path / "y.safetensors", {"yolo_teach": json.dumps(about)})
    with pytest.raises(InputError, match=message):
        load(tmp_path / "y.safetensors", backbone=backbone_folder)


def test_a_failed_write_keeps_the_old_file(tiny, tmp_path, monkeypatch):
    tiny().save(tmp_path / "x.safetensors")
    before = (tmp_path / "x.safetensors").read_bytes()

    def full_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(checkpoint, "save_file", full_disk)
    with pytest.raises(OSError, match="No space"):
        tiny().save(tmp_path / "x.safetensors")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_checkpoint_is_as_readable_as_any_file_and_what_a_kill_left_is_cleared(tiny, tmp_path):
    killed = "with atomically(Path(sys.argv[1])) as partial: partial.touch(); os._exit(1)"
    imports = "import os, sys; from pathlib import Path; from yolo_teach.system.files import atomically"
    subprocess.run([sys.executable, "-c", f"{imports}\n{killed}", tmp_path / "x.safetensors"])
    assert any(tmp_path.iterdir())
    (tmp_path / "plain").touch()
    tiny().save(tmp_path / "x.safetensors")
    assert [path.stat().st_mode for path in tmp_path.iterdir()] == [(tmp_path / "plain").stat().st_mode] * 2

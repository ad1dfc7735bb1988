"""Colab, Apple's MPS, CUDA and Windows, each through a stand-in for the one way in which it differs."""

import csv
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from yolo_teach import InputError, load, photo, read_dataset, train
from yolo_teach.inference import model
from yolo_teach.models import fast
from yolo_teach.models.checkpoint import Checkpoint
from yolo_teach.system import devices
from yolo_teach.system.files import atomically
from yolo_teach.training import Recipe, run, tasks


def test_on_mps_two_threads_take_turns(tiny, monkeypatch):
    monkeypatch.setattr(model, "one_thread_at_a_time", lambda _: devices.one_thread_at_a_time(torch.device("mps")))
    detector, inside, overlaps = tiny(), threading.Lock(), []

    def use_the_gpu(*_):
        overlaps.append(inside.locked())
        with inside:
            time.sleep(0.02)

    detector.network.body.register_forward_hook(use_the_gpu)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(detector.predict, torch.rand(8, 1, 3, 96, 96)))
    assert overlaps == [False] * 8


@torch.no_grad()
def test_an_overflow_in_half_precision_is_done_again_in_full(monkeypatch):
    detector, pixels = load("shapes"), torch.rand(1, 3, 56, 56)
    detector.fast = False
    first = detector.network.body[0]
    first.op.weight *= 1e6  # the batch norm after it undoes this
    first.norm.running_mean *= 1e6
    first.norm.running_var *= 1e12
    expected = detector.predict(pixels)
    with torch.autocast("cpu", torch.float16):
        assert not detector.network(pixels).isfinite().all()
    monkeypatch.setattr(model, "half_precision", lambda _: torch.autocast("cpu", torch.float16))
    assert torch.equal(detector.predict(pixels), expected)

    first.op.weight.fill_(torch.nan)
    with pytest.raises(InputError, match="not finite"):
        detector.predict(pixels)


def test_pytorch_detects_when_onnx_runtime_does_not_load(voc, monkeypatch, caplog):
    expected = voc(photo())
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    fast._runtime.cache_clear()
    try:
        found = load("voc")(photo())
    finally:
        fast._runtime.cache_clear()
    assert found.names == expected.names
    assert caplog.text.count("ONNX Runtime does not load") == 1


def test_a_log_that_is_open_in_excel_stops_no_run_and_catches_up(tiny, voc_folder, tmp_path, monkeypatch, caplog):
    replace = Path.replace

    def as_on_windows(self, target):
        if target.name == "log.csv" and target.exists():
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    job = read_dataset(voc_folder, "train"), Recipe(epochs=4), tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        assert len(train(tiny(), *job)) == 4
    assert "the same command completes it" in caplog.text
    train(tiny(), *job)
    assert len(list(csv.DictReader((tmp_path / "run/log.csv").read_text().splitlines()))) == 4


def test_writing_a_file_needs_no_path_much_longer_than_its_own(tmp_path):
    path = tmp_path / ("x" * 120 + ".jpg")
    with atomically(path) as partial:
        assert len(str(partial)) < len(str(path))
        partial.write_text("whole")
    assert path.read_text() == "whole"


def test_on_colabs_drive_a_large_run_is_saved_twice_and_still_keeps_its_best(tiny, voc_folder, tmp_path, monkeypatch):
    data, recipe = read_dataset(voc_folder, "train"), Recipe(epochs=6, holdout=0.2)
    scores = iter([0.1, 0.2, 0.3, 0.9, 0.4, 0.5] * 2)
    monkeypatch.setattr(tasks.Detection, "score", lambda *_: next(scores))
    train(tiny(), data, recipe, tmp_path / "local")

    written, write = [], Checkpoint.write
    monkeypatch.setattr(
        Checkpoint, "write", lambda c, p: written.append((p.stem, len(c.run["history"]))) or write(c, p)
    )
    monkeypatch.setenv("COLAB_RELEASE_TAG", "a release")
    monkeypatch.setattr(run, "DRIVE_BYTES", 1)
    monkeypatch.setattr(run, "DRIVE_SECONDS", 0)
    train(tiny(), data, recipe, tmp_path / "MyDrive/run")
    assert written == [("last", 3), ("best", 3), ("last", 6), ("best", 4)]
    on_drive, local = (Checkpoint.read(tmp_path / each / "best.safetensors") for each in ("MyDrive/run", "local"))
    torch.testing.assert_close(on_drive.weights, local.weights, rtol=0, atol=0)


def test_in_colab_the_app_names_no_address_that_is_dead_there(tiny, monkeypatch, capsys):
    import gradio

    from yolo_teach.app.server import launch

    monkeypatch.setenv("COLAB_RELEASE_TAG", "a release")
    with pytest.raises(InputError, match="start the app from a cell"):
        launch(tiny())
    monkeypatch.setattr(gradio.utils, "colab_check", lambda: True)
    page = launch(tiny())
    page.close()
    assert page.share_url is None
    printed = capsys.readouterr().out
    assert "this cell's output" in printed
    assert "127.0.0.1" not in printed

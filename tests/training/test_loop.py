import csv
import os
import subprocess
import sys
from dataclasses import replace

import filelock
import pytest
import torch

from yolo_teach import InputError, create, evaluate, load, read_dataset, train
from yolo_teach.boxes import Truth
from yolo_teach.data.augment import Augmentation
from yolo_teach.models.checkpoint import Checkpoint
from yolo_teach.training import Recipe, tasks

RECIPE = Recipe(
    epochs=4, batch_size=8, holdout=0.2, augmentation=Augmentation(zoom=1.2, shift=0.1, flip=True, colour=1.2)
)
SMALL = ["--model", "fast-yolo", "--size", "64", "--width", "0.03", "-S", "3", "--batch-size", "7"]


def small(**changes):
    """With dropout and batch norm: both have state that a resume must get right."""
    return create("fast-yolo", ("blue", "red"), **{"S": 3, "size": 64, "width": 0.03, "batch_norm": True, **changes})


def weights(folder, name="last"):
    return Checkpoint.read(folder / f"{name}.safetensors").weights


@pytest.fixture
def data(voc_folder):
    return read_dataset(voc_folder, "train")


def test_a_head_on_a_frozen_backbone_learns_and_the_backbone_stays(tiny, data, tmp_path):
    detector = tiny()
    before = {name: tensor.clone() for name, tensor in detector.network.frozen.state_dict().items()}
    history = train(detector, data, Recipe(epochs=120, batch_size=10, holdout=0, check_every=120), tmp_path / "run")
    assert history[-1]["loss"] < history[0]["loss"] / 5
    assert evaluate(detector, data).mean_ap > 0.9
    torch.testing.assert_close(detector.network.frozen.state_dict(), before, rtol=0, atol=0)


def test_a_backbone_can_be_fine_tuned(tiny, data, tmp_path):
    detector = tiny(frozen=False)
    before = next(detector.network.body[0].parameters()).clone()
    train(detector, data, replace(RECIPE, epochs=1), tmp_path / "run")
    assert not torch.equal(before, next(detector.network.body[0].parameters()))


def test_held_out_images_are_never_trained_on(data, tmp_path, monkeypatch):
    trained, scored = set(), set()
    targets = tasks.Detection.targets
    monkeypatch.setattr(
        tasks.Detection, "targets", lambda s, b, *v: trained.update(e.path for e in b) or targets(s, b, *v)
    )
    monkeypatch.setattr(tasks.Detection, "score", lambda s, _, held: scored.update(e.path for e in held.samples) or 0.0)
    train(small(), data, RECIPE, tmp_path / "run")
    assert (len(trained), len(scored), trained & scored) == (16, 4, set())


def test_best_last_the_log_and_early_stopping(data, tmp_path, monkeypatch):
    scores = iter([0.1, 0.5, 0.5, 0.3, 0.9])
    monkeypatch.setattr(tasks.Detection, "score", lambda *_: next(scores))
    detector, run, seen = small(), tmp_path / "run", []
    history = train(
        detector, data, replace(RECIPE, epochs=9, patience=2), run, on_epoch=lambda _: seen.append(weights(run))
    )
    assert [row["mAP"] for row in history] == [0.1, 0.5, 0.5, 0.3]  # as good is not better
    for actual, epoch in ((weights(run, "best"), 3), (detector.network.body.state_dict(), 3), (weights(run), 4)):
        torch.testing.assert_close(dict(actual), seen[epoch - 1], rtol=0, atol=0)
    rows = list(csv.DictReader((run / "log.csv").read_text().splitlines()))
    assert [row["epoch"] for row in rows] == ["1", "2", "3", "4"]
    terms = [float(rows[0][name]) for name in ("centre", "size", "object", "no_object", "classes")]
    assert sum(terms) == pytest.approx(float(rows[0]["loss"]))


@pytest.mark.parametrize(
    ("optimizer", "precision"), [("adamw", "fp32"), ("sgd", "fp32"), ("muon", "fp32"), ("adamw", "bf16")]
)
def test_after_ctrl_c_the_same_call_ends_where_an_unbroken_run_does(data, tmp_path, optimizer, precision):
    def interrupt(history):
        if len(history) == 3:  # a checkpoint was written after epoch 2
            raise KeyboardInterrupt

    recipe, detector = replace(RECIPE, optimizer=optimizer, check_every=2), small()
    unbroken = train(small(), data, recipe, tmp_path / "a", precision=precision)
    with pytest.raises(KeyboardInterrupt):
        train(detector, data, recipe, tmp_path / "b", precision=precision, on_epoch=interrupt)
    resumed = train(detector, data, recipe, tmp_path / "b", precision=precision)
    assert [row["loss"] for row in resumed] == [row["loss"] for row in unbroken]
    torch.testing.assert_close(weights(tmp_path / "b"), weights(tmp_path / "a"), rtol=0, atol=0)


def test_after_a_kill_the_same_command_ends_where_an_unbroken_run_does(voc_folder, tmp_path):
    command = [sys.executable, "-m", "yolo_teach", "train", "--data", voc_folder, *SMALL, "--epochs", "40", "--out"]
    subprocess.run([*command, tmp_path / "a"], check=True, capture_output=True)
    with subprocess.Popen([*command, tmp_path / "b"], stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("epoch   2"))
        process.kill()
    result = subprocess.run([*command, tmp_path / "b"], check=True, capture_output=True, text=True)
    assert "epoch   1 " not in result.stdout
    assert "epoch  40" in result.stdout
    for name in ("last", "best"):
        torch.testing.assert_close(weights(tmp_path / "b", name), weights(tmp_path / "a", name), rtol=0, atol=0)


def test_another_run_never_overwrites_a_folder(data, tmp_path):
    run = tmp_path / "run"
    history = train(small(), data, RECIPE, run)
    before = {path.name: path.read_bytes() for path in run.glob("[!.]*")}
    for model, dataset, recipe, what in [
        (small(), data, replace(RECIPE, epochs=5), "epochs"),
        (small(S=4), data, RECIPE, "S"),
        (small(), replace(data, samples=data.samples[1:]), RECIPE, "data"),
    ]:
        with pytest.raises(InputError, match=f"another run .not the same {what}"):
            train(model, dataset, recipe, run)
    assert train(small(), data, RECIPE, run) == history  # it is finished, so nothing is left to do
    with filelock.FileLock(run / ".lock"), pytest.raises(InputError, match="right now"):
        train(small(), data, RECIPE, run)
    assert {path.name: path.read_bytes() for path in run.glob("[!.]*")} == before

    (run / "last.safetensors").unlink()
    with pytest.raises(InputError, match="files of another run"):
        train(small(), data, RECIPE, run)


def test_divergence_stops_with_advice_and_the_last_good_weights_stay(data, tmp_path, monkeypatch):
    monkeypatch.setattr(Recipe, "rate", lambda self, progress: 1e-3 if progress < 0.5 else 1e12)
    with pytest.raises(InputError, match=r"diverged in epoch 3.*learning rate.*last\.safetensors"):
        train(small(), data, replace(RECIPE, optimizer="sgd", max_gradient_norm=None), tmp_path / "run")
    assert len(Checkpoint.read(tmp_path / "run/last.safetensors").run["history"]) == 2
    assert load(tmp_path / "run/last.safetensors").look(data[0].path).tensor.isfinite().all()


def test_images_with_no_objects_a_cut_one_and_shared_cells(tiny, data, tmp_path, caplog):
    crowded = Truth(torch.tensor([[10.0, 10, 110, 80], [50, 40, 70, 50]]), torch.tensor([0, 1]), torch.zeros(2).bool())
    samples = [replace(each, truth=each.truth[:0]) for each in data.samples[1:]] + [replace(data[0], truth=crowded)]
    data[5].path.write_bytes(data[5].path.read_bytes()[:-200])
    recipe = Recipe(epochs=1, batch_size=1, holdout=0)
    history = train(tiny(), replace(data, samples=tuple(samples)), recipe, tmp_path / "run")
    assert history[0]["dropped_boxes"] == 1
    assert "05.jpg: damaged" in caplog.text


def test_accumulating_over_parts_of_a_batch_changes_nothing(data, tmp_path):
    """In fp32. A CPU that has bf16 would use it, and round each part's gradient to three digits."""
    for name, micro_batch in (("whole", 8), ("parts", 3)):
        detector = create("yolov1-tiny", data.classes, S=3, size=64, width=0.03, batch_norm=False)
        train(
            detector, data, replace(RECIPE, optimizer="sgd"), tmp_path / name, micro_batch=micro_batch, precision="fp32"
        )
    torch.testing.assert_close(weights(tmp_path / "parts"), weights(tmp_path / "whole"), rtol=0, atol=1e-5)


def test_bf16_follows_fp32(data, tmp_path):
    losses = [
        train(small(), data, replace(RECIPE, epochs=1), tmp_path / p, precision=p)[0]["loss"] for p in ("fp32", "bf16")
    ]
    assert losses[0] != losses[1]
    assert losses[0] == pytest.approx(losses[1], rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="torchrun's set-up differs elsewhere")
def test_two_processes_train_as_one_does(voc_folder, tmp_path):
    """With no dropout or batch norm, which see only their own process's images; and in fp32, as above."""
    arguments = ["-m", "yolo_teach", "train", "--data", voc_folder, *SMALL, "--model", "yolov1-tiny", "--no-batch-norm"]
    arguments += ["--precision", "fp32"]
    arguments += ["--recipe", "paper", "--learning-rate", "1e-3", "--holdout", "0.2", "--epochs", "5", "--out"]
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    ]
    outputs = []
    for name, before in (("one", []), ("two", [*launcher, "--local-addr=127.0.0.1"])):
        command, environment = (
            [sys.executable, *before, *arguments, tmp_path / name],
            {**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
        )
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        outputs.append(result.stdout)
    assert [output.count("epoch   5") for output in outputs] == [1, 1]
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=1e-5)

"""What `train` accepts, what it chooses by itself, and when it refuses to resume."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import torch

from yolo_teach import InputError, create, load, read_dataset, train
from yolo_teach.boxes import Truth
from yolo_teach.cli import main
from yolo_teach.data.dataset import Dataset, Sample
from yolo_teach.models.checkpoint import Checkpoint
from yolo_teach.presets import MIN_STEPS, RECIPES
from yolo_teach.training import Recipe
from yolo_teach.training.automatic import choose

CPU, GPU = torch.device("cpu"), torch.device("cuda")
SMALL = ["--model", "fast-yolo", "--size", "64", "--width", "0.03"]


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def interrupt(history):
    raise KeyboardInterrupt


def data_with(images, *boxes):
    truth = Truth(torch.tensor(boxes).float(), torch.zeros(len(boxes)).long(), torch.zeros(len(boxes)).bool())
    return Dataset((Sample(Path(), (1000, 1000), truth),) * images, ("thing",))


def test_the_choice_follows_size_crowding_number_and_device():
    large, small = [100, 100, 600, 600], [0, 0, 30, 30]
    assert choose(data_with(200, large), CPU, True).settings == {"size": 294, "upsample": 1}
    assert choose(data_with(200, large, [90, 90, 610, 610]), CPU, True).settings == {"size": 294, "upsample": 2}
    sizes = [
        choose(data_with(count, small), device, True).settings["size"]
        for count, device in ((400, CPU), (100, CPU), (400, GPU))
    ]
    assert 294 < sizes[0] < sizes[1] <= sizes[2]
    assert choose(data_with(200, small), CPU, True, size=224).settings == {"size": 224, "upsample": 2}
    for images in (3, 40, 200, 5000):
        recipe = choose(data_with(images, large), CPU, True).recipe
        assert 800 <= recipe.epochs * recipe.steps_per_epoch(images) < max(1000, 3 * images)
    assert [choose(data_with(50, large), CPU, has_val).recipe.holdout for has_val in (True, False)] == [0, 0.1]


def test_with_no_model_it_explains_validates_and_names_a_next_command_that_works(voc_folder, capsys, caplog):
    command = ["train", "--data", str(voc_folder), "--out", "my run", "--size", "70", "--epochs", "20"]
    assert main(command) == 0
    out = capsys.readouterr().out
    for words in ("Network: ", "Input: 70 pixels", "Grid: ", "Validating on 6 of the 6", "will take", "validation mAP"):
        assert words in out
    assert Path("my run/curves.png").exists()
    assert main(shlex.split(out.splitlines()[-1])[4:]) == 0
    assert Path("my run/report.html").exists()
    assert "flatter" not in caplog.text  # val was watched, and chose nothing
    assert main(command) == 0
    assert "epoch" not in capsys.readouterr().out.partition("Validating")[2]


@pytest.mark.parametrize("name", RECIPES)
def test_no_named_recipe_starves_a_small_set_or_changes_on_a_large_one(name):
    recipe = RECIPES[name].with_at_least(MIN_STEPS, 100)
    assert recipe.epochs * recipe.steps_per_epoch(100) >= MIN_STEPS
    assert recipe.epochs / recipe.check_every <= RECIPES[name].epochs
    assert RECIPES[name].with_at_least(MIN_STEPS, 2501) == RECIPES[name]


def test_python_takes_what_the_command_line_takes(voc_folder, monkeypatch):
    monkeypatch.setattr("yolo_teach.training.train.MIN_STEPS", 20)
    history = train("shapes", voc_folder, "shapes")
    assert (len(history), load("runs/train-1").classes) == (20, ("blue", "red"))
    with pytest.raises(InputError, match="one of modern, paper"):
        train("shapes", voc_folder, "fastest")
    with pytest.raises(InputError, match="a data set is"):
        train("shapes", 7)


def test_a_validation_set_that_chooses_counts_as_seen(tiny, voc_folder):
    val = read_dataset(voc_folder, "val")
    for keep in ("last", "best"):
        detector = tiny()
        history = train(detector, voc_folder, Recipe(epochs=2, keep=keep), keep, validation=val)
        assert history[-1]["mAP"] is not None
        assert (val[0].fingerprint in detector.trained_on) == (keep == "best")


def test_a_run_does_not_resume_once_its_source_was_retrained(voc_folder):
    recipe = Recipe(epochs=2, holdout=0)
    create("fast-yolo", "ab", size=64, width=0.03).save("source.safetensors")
    with pytest.raises(KeyboardInterrupt):
        train("source.safetensors", voc_folder, recipe, "run", on_epoch=interrupt)
    create("fast-yolo", "ab", size=64, width=0.03, seed=1).save("source.safetensors")
    with pytest.raises(InputError, match="not the same starting weights"):
        train("source.safetensors", voc_folder, recipe, "run")
    assert main(["train", "--data", str(voc_folder), "--model", "run", "--out", "run"]) == 0

    command = ["train", "--data", str(voc_folder), *SMALL, "--no-batch-norm", "--epochs", "1", "--out", "second"]
    command += ["--start-from", "source.safetensors"]
    assert [main(command), main(command)] == [0, 0]
    create("fast-yolo", "ab", size=64, width=0.03, seed=2).save("source.safetensors")
    assert main(command) == 1


@pytest.mark.parametrize("model", [SMALL, ["--model", "broken"]], ids=["the same command", "its own folder"])
def test_an_interrupted_pretraining_resumes(model, voc_folder, monkeypatch):
    command = ["pretrain", "--data", str(voc_folder), "--epochs", "3", "--batch-size", "6", "--out"]
    assert main([*command, "whole", *SMALL]) == 0
    with monkeypatch.context() as patch:
        patch.setattr("yolo_teach.cli.train._report", lambda _, history: interrupt(history))
        assert main([*command, "broken", *SMALL]) == 130
    assert main([*command, "broken", *model]) == 0
    whole, resumed = (Checkpoint.read(Path(name, "last.safetensors")).weights for name in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_a_run_of_0_4_goes_on_with_its_own_validation_images_and_momentum():
    """stored/0.4 holds a run with Muon that was interrupted, and the losses with which that release finished it."""
    source = Path(__file__).parents[1] / "stored/0.4"
    shutil.copytree(source / "run", "run")
    expected = json.loads((source / "expected.json").read_text())
    assert main(["train", "--data", str(source / "data"), "--model", "run", "--out", "run"]) == 0
    run = Checkpoint.read(Path("run/last.safetensors")).run
    assert sorted(run["validation"]) == expected["validation"]
    assert [row["loss"] for row in run["history"]] == pytest.approx(expected["losses"], rel=0.03)

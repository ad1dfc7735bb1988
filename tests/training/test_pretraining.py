import shutil
from dataclasses import replace

import pytest
import torch

from yolo_teach import InputError, create, load, read_dataset
from yolo_teach.cli import main
from yolo_teach.models.checkpoint import Checkpoint
from yolo_teach.models.head import HeadDesign
from yolo_teach.presets import RECIPES
from yolo_teach.training.batches import Batches
from yolo_teach.training.cache import Cache
from yolo_teach.training.distillation import Distillation
from yolo_teach.training.tasks import Detection
from yolo_teach.zoo import create_student, start_from, with_classes

NETWORK = ["--model", "fast-yolo", "--width", "0.03", "--size", "64"]


@pytest.mark.parametrize("source", ["crops", "class folders"])
def test_pretrain_a_classifier_then_start_a_detector_from_it(voc_folder, tmp_path, capsys, source):
    data, run = voc_folder, tmp_path / "first"
    if source == "class folders":
        data = tmp_path / "classes"
        for number, sample in enumerate(read_dataset(voc_folder).samples):
            (folder := data / ("red", "blue")[number % 2]).mkdir(parents=True, exist_ok=True)
            shutil.copy(sample.path, folder)
    recipe = [
        "--epochs",
        "25",
        "--batch-size",
        "8",
        "--holdout",
        "0.25",
        "--learning-rate",
        "0.01",
        "--check-every",
        "5",
    ]
    assert main(["pretrain", "--data", str(data), *NETWORK, *recipe, "--out", str(run)]) == 0
    assert "validation accuracy 100.0" in capsys.readouterr().out

    detector = create("fast-yolo", width=0.03, size=128, batch_norm=True)
    assert start_from(detector, run) == 7
    pretrained = Checkpoint.read(run / "best.safetensors").weights
    assert torch.equal(detector.network.body[12].op.weight, pretrained["12.op.weight"])
    assert (
        main(
            [
                "train",
                "--data",
                str(voc_folder),
                *NETWORK,
                "--start-from",
                str(run),
                "--epochs",
                "1",
                "--out",
                str(tmp_path / "second"),
            ]
        )
        == 0
    )
    assert "Took 7 layers" in capsys.readouterr().out

    with pytest.raises(InputError, match="not even the first layer"):
        start_from(create("fast-yolo", width=0.03, size=64), run)
    with pytest.raises(InputError, match="only pretrained"):
        load(run)


@pytest.mark.parametrize("source", ["labelled", "only images"])
def test_distil_then_start_a_detector_from_the_student(voc_folder, tmp_path, capsys, source):
    data, run = voc_folder, tmp_path / "student"
    train = read_dataset(voc_folder, "train").at_most(4)
    if source == "labelled":
        (voc_folder / "ImageSets/Main/train.txt").write_text("\n".join(each.path.stem for each in train))
    else:
        data = tmp_path / "images"
        for split, samples in (("train", train), ("val", read_dataset(voc_folder, "val"))):
            (data / split).mkdir(parents=True)
            for sample in samples:
                shutil.copy(sample.path, data / split)
    command = ["pretrain", "--distil", "--data", str(data), *NETWORK, "--epochs", "12", "--check-every", "12"]
    assert main([*command, "--learning-rate", "0.03", "--out", str(run)]) == 0
    student = Checkpoint.read(run / "best.safetensors")
    losses = [row["loss"] for row in student.run["history"]]
    assert losses[-1] < losses[0] - 0.1
    assert student.trained_on == {each.fingerprint for each in train}  # and none of val
    assert main(["pretrain", "--data", str(data), "--distil", "--model", str(run), "--out", str(run)]) == 0

    detector = create("fast-yolo", width=0.03, size=64, batch_norm=True)
    assert start_from(detector, run) == 7
    assert torch.equal(detector.network.body[12].op.weight, student.weights["12.op.weight"])


def test_the_teachers_map_moves_as_the_students_pixels_do(voc_folder):
    """The teacher here only rearranges pixels, so its map says what colour belongs where."""
    data = read_dataset(voc_folder, "train").at_most(8)
    teacher = create(HeadDesign(backbone="patches", size=128), data.classes)
    student = create_student("shapes", data.classes, size=128)
    task = Distillation(student, RECIPES["distil"], Detection(teacher, RECIPES["distil"], teacher.family), data)
    task.recipe = replace(task.recipe, augmentation=replace(task.recipe.augmentation, colour=1))
    batch = next(Batches(Cache(task, data, "")).of_epoch(1))
    expected = batch.targets.unflatten(1, (3, 16)).mean(dim=2)
    seen = torch.nn.functional.avg_pool2d(batch.inputs, 4)
    assert (seen - expected).abs().mean() < 0.2 * (seen - expected.flip(-1)).abs().mean()


def test_other_classes_get_a_new_last_layer_and_keep_the_rest():
    before = load("shapes")
    old, new = before.network.body, with_classes(before, ["cat"]).network.body
    assert torch.equal(new[0].op.weight, old[0].op.weight)
    assert new[-2].op.out_features == before.network.grid.S**2 * 11
    assert with_classes(before, before.classes[::-1]) is before

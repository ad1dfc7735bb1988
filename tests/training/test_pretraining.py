import shutil

import pytest
import torch

from yolo_teach import InputError, create, load, read_dataset
from yolo_teach.cli import main
from yolo_teach.models.checkpoint import Checkpoint
from yolo_teach.zoo import start_from, with_classes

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
    with pytest.raises(InputError, match="this is a classifier"):
        load(run)


def test_other_classes_get_a_new_last_layer_and_keep_the_rest():
    before = load("shapes")
    old, new = before.network.body, with_classes(before, ["cat"]).network.body
    assert torch.equal(new[0].op.weight, old[0].op.weight)
    assert new[-2].op.out_features == before.network.grid.S**2 * 11
    assert with_classes(before, before.classes[::-1]) is before

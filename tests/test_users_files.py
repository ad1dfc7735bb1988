"""No command destroys a user's file, and no name that means two things is guessed."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image

from yolo_teach import InputError, create, evaluate, load, photo, read_dataset
from yolo_teach.cli import main
from yolo_teach.data.clip import STREET
from yolo_teach.data.shapes import Shapes
from yolo_teach.system.files import new_folder


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch, voc_folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("YOLO_TEACH_DATA", str(tmp_path / "home"))
    Shapes().write(Path("home/shapes"), train=4, val=3)
    photo().resize((90, 20)).save("small.jpg")


@pytest.mark.parametrize(
    "command",
    [
        "detect small.jpg --model shapes --out mine.jpg",
        "detect clip.mp4 --model shapes --end 0.2 --out mine.mp4",
        "export --model shapes --out mine.onnx",
        "export --model shapes --out mine.weights",
        "eval --data shapes --model shapes --report mine.html",
        "data check shapes --sheet mine.png",
    ],
)
def test_a_command_replaces_only_what_it_wrote(command, capsys):
    shutil.copy(STREET, "clip.mp4")
    out = Path(command.split()[-1])
    out.write_text("the wedding")
    assert main(command.split()) == 1
    assert "exists already" in capsys.readouterr().err
    assert out.read_text() == "the wedding"

    out.unlink()
    assert [main(command.split()), main(command.split())] == [0, 0]
    out.write_bytes(edited := out.read_bytes() + b"edited")
    assert main(command.split()) == 1
    assert out.read_bytes() == edited


def test_one_output_that_cannot_be_written_stops_no_other_and_none_is_stretched(monkeypatch, capsys):
    for name in "abc":
        shutil.copy("small.jpg", f"{name}.jpg")
    Path("out/a.boxed.jpg").mkdir(parents=True)
    replace = Path.replace

    def locked(self, target):
        if target.name == "b.boxed.jpg":
            raise PermissionError(13, "Permission denied", str(target))
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert main(["detect", "a.jpg", "b.jpg", "c.jpg", "--model", "shapes", "--out", "out"]) == 1
    assert capsys.readouterr().err.count("error:") == 2
    assert Image.open("out/c.boxed.jpg").size == (90, 20)


def test_of_two_writers_of_one_folder_the_first_to_finish_is_kept_whole():
    with pytest.raises(InputError, match="exists already"), new_folder(Path("out")) as slow:
        (slow / "slow-1").touch()
        with new_folder(Path("out")) as quick:
            (quick / "quick").touch()
        assert (slow / "slow-1").exists()
    assert [path.name for path in Path("out").iterdir()] == ["quick"]
    assert not list(Path().glob(".partial*"))


def test_a_run_named_like_our_weights_is_never_guessed(capsys):
    command = ["train", "--data", "shapes", "--model", "shapes", "--epochs", "1", "--out", "shapes"]
    assert [main(command), main(command)] == [0, 0]
    assert "--model ./shapes" in capsys.readouterr().out
    with pytest.raises(InputError, match=r"write \./shapes for yours, or builtin:shapes"):
        load("shapes")
    assert main(["eval", "--data", "shapes", "--model", "shapes"]) == 1
    assert evaluate("./shapes", "shapes").mean_ap < 0.5 < evaluate("builtin:shapes", "shapes").mean_ap
    assert load(Path("shapes")).source_digest == load("./shapes").source_digest


def test_a_data_folder_named_like_one_of_ours_is_never_guessed(voc_folder):
    voc_folder.rename("shapes")
    with pytest.raises(InputError, match=r"write \./shapes or"):
        read_dataset("shapes")
    assert read_dataset("./shapes").classes == ("blue", "red")
    assert load("shapes").origin == "shapes"  # that folder is no model


@pytest.mark.parametrize("model", ["shapes", "fast-yolo", "yolov3-tiny", "voc", "two-stage", "anchor-free", "masks"])
def test_the_smallest_size_trains_or_says_why_not(model, capsys):
    narrow = ["--width", "0.05"] if "yolo" in model else []
    arguments = ["--data", "shapes", "--model", model, "--size", "32", "--epochs", "1", "--batch-size", "1", *narrow]
    status = main(["train", *arguments, "--out", "run"])
    assert Path("run/best.safetensors").exists() if status == 0 else "--size" in capsys.readouterr().err


def test_detect_keeps_only_some_classes_and_takes_an_iou(capsys):
    def labels(*options):
        assert (
            main(["detect", "home/shapes/JPEGImages", "--model", "shapes", "--json", "--threshold", "0.02", *options])
            == 0
        )
        return [
            each["label"] for line in capsys.readouterr().out.splitlines() for each in json.loads(line)["detections"]
        ]

    everything = labels()
    assert labels("--classes", "circle") == [name for name in everything if name == "circle"] != everything
    assert len(labels("--iou", "1")) > len(everything)
    assert main(["detect", "small.jpg", "--model", "shapes", "--classes", "cat"]) == 1
    assert "no class cat" in capsys.readouterr().err


def test_python_detects_on_a_folder_or_a_list(caplog):
    detector = load("shapes")
    Path("home/shapes/JPEGImages/broken.jpg").write_text("no image")
    found = detector.detect_many("home/shapes/JPEGImages")
    assert len(found) == 7
    assert "broken.jpg" in caplog.text
    first = next(iter(found))
    mixed = detector.detect_many([str(first), Image.open(first)])
    assert list(mixed) == [first, 1]
    assert torch.equal(mixed[1].boxes, found[first].boxes)
    with pytest.raises(InputError, match="detect_many"):
        create("shapes")([first])


@pytest.mark.parametrize("to", ["yolo", "voc", "coco", "csv"])
def test_label_writes_the_detections_as_marked_labels(to, caplog):
    Image.new("RGB", (64, 64), "white").save("home/shapes/JPEGImages/blank.jpg")
    assert main(["label", "home/shapes/JPEGImages", "--model", "shapes", "--out", "labels", "--to", to]) == 0
    assert main(["data", "convert", "labels", "--to", "voc", "--out", "again"]) == 0
    caplog.clear()
    dataset = read_dataset("again")
    assert (len(dataset), "model-labelled" in caplog.text) == (8, True)
    detector = load("shapes")
    for sample in dataset:
        found = detector(sample.path, 0.3)
        torch.testing.assert_close(sample.truth.boxes, found.boxes, atol=0.02, rtol=0)
        assert [dataset.classes[label] for label in sample.truth.labels] == found.names
    assert main(["label", "small.jpg", "--model", "shapes", "--out", "labels"]) == 1

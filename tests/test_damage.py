"""Damaged and hostile files, and a full disk: each ends in a clear refusal, with nothing lost."""

import json
import random
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from yolo_teach import InputError, create, load, photo, read_dataset
from yolo_teach.cli import main
from yolo_teach.darknet.files import write_darknet
from yolo_teach.data.check import check_dataset
from yolo_teach.data.clip import STREET
from yolo_teach.data.formats.table import WRITERS
from yolo_teach.data.toys import write_traffic
from yolo_teach.zoo import shipped

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")
WORDS = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"nan",
    b"999999999",
    b"7",
    b"0.5",
    b"[]",
    b"{}",
    b"null",
    b'"',
    b"\0",
    b"\xff",
    b"\n",
]


@contextmanager
def limit(kind, value):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


@pytest.fixture(autouse=True)
def two_more_gigabytes():
    import psutil

    with limit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + 2 * 2**30):
        yield


def mutations(path, count):
    """Rewrites the file so many times: a word is replaced, a stretch is lost or doubled, or the end is cut."""
    whole, chance = path.read_bytes(), random.Random(path.name)
    words = list(re.finditer(rb"[\w.]+|\S", whole[:20_000]))
    for _ in range(count):
        (start, end), far = chance.choice(words).span(), chance.randrange(80)
        tails = [chance.choice(WORDS) + whole[end:]] * 5 + [whole[start + far :], whole[max(0, start - far) :], b""]
        path.write_bytes(whole[:start] + chance.choice(tails))
        yield
    path.write_bytes(whole)


def outcomes(job, path, count):
    """Any other error fails the test."""
    seen = set()
    for _ in mutations(path, count):
        try:
            job()
            seen.add("read")
        except InputError:
            seen.add("refused")
    return seen


@pytest.mark.parametrize("to", WRITERS)
def test_mutated_labels(to, tmp_path):
    write_traffic(tmp_path / "traffic", 3)
    out = tmp_path / "out"
    assert main(["data", "convert", str(tmp_path / "traffic"), "--to", to, "--out", str(out)]) == 0

    def job():
        check_dataset(out)
        assert all(each.truth.boxes.isfinite().all() for each in read_dataset(out, "train"))

    texts = [path for path in sorted(out.rglob("*.*")) if path.suffix not in (".jpg", ".cfg")]
    assert set().union(*(outcomes(job, path, 300 // len(texts)) for path in texts)) == {"read", "refused"}


@pytest.mark.parametrize("name", ["fast-yolo", "yolov2", "yolov4-tiny"])
def test_mutated_darknet_files(name, tmp_path, monkeypatch):
    monkeypatch.setenv("YOLO_TEACH_PLAIN", "1")
    detector, image = create(name, "ab", size=64, width=0.03), photo().resize((40, 30))
    weights, cfg, names = write_darknet(detector.network, detector.classes, tmp_path / "x.weights")
    assert outcomes(lambda: load(weights)(image), cfg, 200) == {"read", "refused"}
    for path in (weights, names):
        assert "refused" in outcomes(lambda: load(weights)(image), path, 20)


@pytest.mark.parametrize("name", ["fast-yolo", "yolov3-tiny"])
def test_mutated_checkpoints(name, tmp_path, monkeypatch):
    monkeypatch.setenv("YOLO_TEACH_PLAIN", "1")
    create(name, "ab", size=64, width=0.03).save(path := tmp_path / "x.safetensors")
    tensors, image = {key: each.clone() for key, each in load_file(path).items()}, photo().resize((40, 30))
    with safe_open(path, "pt") as file:
        (about := tmp_path / "about.json").write_text(file.metadata()["yolo_teach"])

    def job():
        save_file(tensors, tmp_path / "y.safetensors", {"yolo_teach": about.read_text("latin-1")})
        load(tmp_path / "y.safetensors")(image)

    assert outcomes(job, about, 300) == {"read", "refused"}
    assert "refused" in outcomes(lambda: load(path), path, 30)


@pytest.mark.parametrize(
    ("name", "field", "message"),
    [
        ("voc", "size", "input size must be"),
        ("voc", "width", "a head's width"),
        ("voc", "blocks", "at most 16 blocks"),
        ("two-stage", "width", "a head's width"),
        ("two-stage", "bins", "bins must be"),
        ("masks", "size", "input size must be"),
        ("masks", "height", "input size must be"),
    ],
)
def test_a_checkpoint_that_asks_for_a_terabyte_is_refused_for_that(name, field, message, tmp_path):
    with safe_open(shipped()[name], "pt") as file:
        about = json.loads(file.metadata()["yolo_teach"])
    about["design"][field] = 32 * 10**6
    save_file(load_file(shipped()[name]), tmp_path / "x.safetensors", {"yolo_teach": json.dumps(about)})
    with pytest.raises(InputError, match=rf"x\.safetensors: .*{message}"):
        load(tmp_path / "x.safetensors")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("00.xml", '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><annotation>&b;</annotation>', "entities"),
        ("00.xml", "<annotation>" + "<a/>" * 3_000_000, "limit of 10 MB"),
        ("x.json", '{"images": ' + "[" * 100_000, "not COCO"),
        ("x.yaml", "names: " + "[" * 1000, "not valid YAML"),
        (
            "x.yaml",
            "a0: &a0 [x]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60)) + "names: *a60",
            "names must",
        ),
    ],
    ids=["entities", "long", "deep json", "deep yaml", "aliases"],
)
def test_a_bomb_among_the_labels(name, text, message, voc_folder):
    (path := voc_folder / "Annotations" / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_dataset(voc_folder if name == "00.xml" else path)


@pytest.mark.parametrize(
    "command",
    [
        "export --model shapes --out out/x.weights",
        "export --model shapes --out out/x.onnx",
        "data convert DATA --to coco --out out/new",
        "data shapes out/new --train 3 --val 1",
        "lessons out",
        "detect DATA --model shapes --out out",
        "detect CLIP --model shapes --out out/x.mp4",
        "train --data DATA --model shapes --out out/run --epochs 1",
    ],
)
def test_a_full_disk_leaves_no_part_of_a_file(command, voc_folder, tmp_path, monkeypatch, capsys):
    """No file may grow past 1,000 bytes, so writes fail as they do on a full disk."""
    monkeypatch.chdir(tmp_path)
    words = [str({"DATA": voc_folder, "CLIP": STREET}.get(word, word)) for word in command.split()]
    with limit(resource.RLIMIT_FSIZE, 1000):
        status = main(words)
    assert (status, capsys.readouterr().err.splitlines()[-1][:6]) == (1, "error:")
    assert [path for path in tmp_path.glob("out/**/*") if path.is_file() and path.name != ".lock"] == []


def test_a_full_disk_keeps_the_last_checkpoint_and_the_run_goes_on(tiny, voc_folder, tmp_path):
    from yolo_teach import train
    from yolo_teach.training import Recipe

    job = read_dataset(voc_folder, "train"), Recipe(epochs=3), tmp_path / "run"
    with limit(resource.RLIMIT_FSIZE, resource.RLIM_INFINITY), pytest.raises(OSError, match="could not be written"):
        train(
            tiny(), *job, on_epoch=lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        )
    resumed = []
    train(tiny(), *job, on_epoch=lambda history: resumed.append(history[-1]["epoch"]))
    assert resumed == [2, 3]


def test_a_kill_while_a_clip_is_written_spares_the_earlier_one(tmp_path):
    out = shutil.copy(STREET, tmp_path / "boxed.mp4")
    kill = "lambda done, _: done == 10 and os.kill(os.getpid(), 9)"
    code = (
        f"import os, yolo_teach as y; y.detect_clip(y.load('shapes'), {str(STREET)!r}, {str(out)!r}, on_frame={kill})"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert out.read_bytes() == STREET.read_bytes()
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["boxed.mp4"]

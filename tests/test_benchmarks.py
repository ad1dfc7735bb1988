"""The benchmark scripts still run. No test judges a time."""

import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from yolo_teach.data.shapes import Shapes


def script(root, name, *arguments):
    result = subprocess.run([sys.executable, root / "benchmarks" / name, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


@pytest.mark.slow
def test_the_gpu_script_in_its_small_mode(root, tmp_path):
    Shapes(pixels=64).write(tmp_path / "data", train=6, val=3)
    script(root, "gpu.py", "pack", "--data", tmp_path / "data", "--out", tmp_path / "parts")
    parts = sorted((tmp_path / "parts").iterdir())
    assert all(part.stat().st_size < 64 * 2**20 for part in parts)
    with tarfile.open(fileobj=io.BytesIO(b"".join(part.read_bytes() for part in parts))) as archive:
        archive.extractall(tmp_path / "there", filter="data")

    def there(*arguments):
        command = [sys.executable, "benchmarks/gpu.py", *arguments, "--small"]
        offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
        result = subprocess.run(command, cwd=tmp_path / "there", capture_output=True, text=True, env=offline)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()][1:]

    assert [row["agrees"] for row in there("check")] == [True] * 8
    assert [row.get("detect") or row["train"] for row in there("time", "--networks", "yolov1")] == [
        "yolov1",
        "fast-yolo",
        "yolov1",
    ]
    training = ["train", "--networks", "fast-yolo", "--epochs", "2", "--check-every", "1"]
    assert there(*training, "--minutes", "0")[-1]["epoch"] == 1
    *results, last = there(*training)
    assert [row["start"] for row in results if "val" in row] == ["scratch", "distilled"]
    assert last == {"finished": True}


@pytest.mark.slow
def test_a_narrow_network_fits_eight_images(root, voc_folder):
    lines = script(root, "overfit.py", "fast-yolo", "--data", voc_folder, "--size", "128", "--width", "0.125")
    assert "mAP 100.0" in lines[-1]


@pytest.mark.full
@pytest.mark.parametrize(("name", "last"), [("speed.py", "pycocotools"), ("commands.py", "launch")])
def test_the_speed_scripts_run_to_their_end(name, last, root):
    assert last in script(root, name)[-1]

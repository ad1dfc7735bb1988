"""The benchmark scripts still run. No test judges a time."""

import json
import subprocess
import sys

import pytest

from yolo_teach.data.shapes import Shapes


def script(root, name, *arguments):
    result = subprocess.run([sys.executable, root / "benchmarks" / name, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


@pytest.mark.slow
def test_the_gpu_script_in_its_small_mode(root, tmp_path):
    Shapes(pixels=256).write(tmp_path / "data", train=130, val=10)
    script(root, "gpu.py", "pack", "--data", tmp_path / "data", "--out", tmp_path / "small")
    rows = [
        json.loads(line)
        for line in script(root, "gpu.py", "run", "--data", tmp_path / "small", "--small", "--seconds", "1")
    ]
    assert [row["agrees"] for row in rows if "check" in row] == [True] * 6
    assert [row["detect"] for row in rows if "fps_in_batches_of_1" in row] == ["yolov1", "fast-yolo"]
    assert [row["train"] for row in rows if "ours_over_plain" in row] == ["fast-yolo", "yolov1"]


@pytest.mark.slow
def test_a_narrow_network_fits_eight_images(root, voc_folder):
    lines = script(root, "overfit.py", "fast-yolo", "--data", voc_folder, "--size", "128", "--width", "0.125")
    assert "mAP 100.0" in lines[-1]


@pytest.mark.full
@pytest.mark.parametrize(("name", "last"), [("speed.py", "pycocotools"), ("commands.py", "launch")])
def test_the_speed_scripts_run_to_their_end(name, last, root):
    assert last in script(root, name)[-1]

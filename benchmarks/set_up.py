"""Time the first start beside pip's, each in a fresh copy and with no cache: python benchmarks/set_up.py

Run it with the project's own Python. pip compiles every file as it installs, and uv leaves that to the first import, so
the time to the first detection is the fair one. The backbone is downloaded beforehand, for both.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yolo_teach

ROOT = Path(__file__).parents[1]
PYTHON = ".venv/bin/python"
INSTALLERS = {
    "start.py": [[sys.executable, "-c", "import start; start.install('lab')"]],
    "pip": [[sys.executable, "-m", "venv", ".venv"], [PYTHON, "-m", "pip", "install", "--editable", ".[lab]"]],
}
DETECT = [PYTHON, "-m", "yolo_teach", "detect", "yolo_teach/photos/dog.jpg"]


def seconds(commands: list[list[str]], project: Path) -> float:
    caches = {"UV_CACHE_DIR": str(project / "uv-cache"), "PIP_NO_CACHE_DIR": "1", "PYTHONDONTWRITEBYTECODE": ""}
    started = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=project, env=os.environ | caches, check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    yolo_teach.load("voc")(yolo_teach.photo("dog"))
    for name, commands in INSTALLERS.items():
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(ROOT, Path(folder, "copy"), ignore=shutil.ignore_patterns(".venv", ".uv", ".git"))
            installed = seconds(commands, copy)
            detected = installed + seconds([DETECT], copy)
        print(f"{name:<9} installed after {installed:5.1f} s, first detection after {detected:5.1f} s", flush=True)

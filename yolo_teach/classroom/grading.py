"""Mark a notebook's exercises. It runs in a process of its own, which reports each verdict as soon as it has it."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from .notebooks import exercises, lesson_of


class Mark(NamedTuple):
    lesson: str
    exercise: str
    status: str  # Correct, Wrong, Not attempted, Borrowed or Not reached
    message: str


def grade(notebook: Path, timeout: float = 600) -> list[Mark]:
    """**This runs the notebook's code**, with your rights. It works in an empty folder, and on shortened training."""
    lesson = lesson_of(notebook)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        verdicts = Path(folder, "verdicts.jsonl")
        verdicts.touch()
        desk = Path(folder, "desk")
        desk.mkdir()
        process = psutil.Popen(
            [sys.executable, "-m", "yolo_teach.lessons.marking", notebook.resolve(), lesson, verdicts],
            cwd=desk,
            env={
                **os.environ,
                "YOLO_TEACH_QUICK": "1",
                "YOLO_TEACH_MARKING": "1",
                "MPLBACKEND": "agg",
                "IPYTHONDIR": folder,
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            why = f"The notebook's process ended early, with the status {process.wait(timeout)}."
        except psutil.TimeoutExpired:
            why = f"The notebook was stopped after {timeout:g} seconds."
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
                process.wait()
        rows = map(json.loads, verdicts.read_text(encoding="ascii").split("\n")[:-1])  # the last line may be cut off
        found = {name: verdict for name, *verdict in rows}
    return [Mark(lesson, name, *found.get(name, ("Not reached", why))) for name in exercises()[lesson]]

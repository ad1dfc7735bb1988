"""Both editions of every lesson, under nbmake."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
LESSONS = sorted(path.stem for path in (ROOT / "course/lessons").glob("*.py"))


def nbmake(path):
    command = [sys.executable, "-m", "pytest", "--nbmake", "--overwrite", "--nbmake-timeout=300", path.name]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    return nbformat.read(path, as_version=4)


def widget_errors(notebook):
    """nbmake passes a notebook whose widget callback raised: the error is only in the stored widget state."""
    models = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    outputs = [output for model in models for output in model["state"].get("outputs", [])]
    return [output["ename"] for output in outputs if output["output_type"] == "error"]


def verdicts(notebook):
    texts = [
        output.get("data", {}).get("text/plain", "") for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    return re.findall(r"^(Correct|Wrong|Not attempted)\.", "\n".join(texts), re.MULTILINE)


@pytest.mark.parametrize("lesson", LESSONS)
@pytest.mark.parametrize(("folder", "verdict"), [("notebooks", "Not attempted"), ("course/solved", "Correct")])
def test_an_edition_runs(lesson, folder, verdict, tmp_path):
    notebook = nbmake(Path(shutil.copy(ROOT / folder / f"{lesson}.ipynb", tmp_path)))
    exercises = (ROOT / "course/lessons" / f"{lesson}.py").read_text(encoding="utf-8").count("BEGIN SOLUTION")
    assert verdicts(notebook) == [verdict] * exercises
    assert widget_errors(notebook) == []


def test_an_error_inside_a_widget_is_noticed(tmp_path):
    code = """
import ipywidgets
from PIL import Image
from yolo_teach.lessons.widgets import explore

slider = ipywidgets.IntSlider(1)
explore(lambda x: (Image.new("RGB", (9, 9)), str(1 / x)), x=slider)
slider.value = 0
"""
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "broken.ipynb")
    assert widget_errors(nbmake(tmp_path / "broken.ipynb")) == ["ZeroDivisionError"]


def test_the_editions_are_up_to_date_and_a_change_is_noticed(tmp_path):
    for folder in ("course", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    command = [sys.executable, tmp_path / "course/build.py", "--check"]
    assert subprocess.run(command).returncode == 0
    with (tmp_path / "course/lessons" / f"{LESSONS[0]}.py").open("a") as source:
        source.write("# One more sentence.\n")
    assert subprocess.run(command, capture_output=True, text=True).stdout.count("differs from its source") == 2

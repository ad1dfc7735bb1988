"""Both editions of every lesson, under nbmake."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
LESSONS = sorted(path.stem for path in (ROOT / "course/lessons").glob("*.py"))


def nbmake(path, **variables):
    command = [sys.executable, "-m", "pytest", "--nbmake", "--overwrite", "--nbmake-timeout=300", path.name]
    environment = {**os.environ, "YOLO_TEACH_QUICK": "1", **variables}
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout
    return nbformat.read(path, as_version=4)


def widget_errors(notebook):
    """nbmake passes a notebook whose widget callback raised: the error is only in the stored widget state."""
    models = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    outputs = [output for model in models for output in model["state"].get("outputs", [])]
    return [output["ename"] for output in outputs if output["output_type"] == "error"]


def printed(notebook):
    return "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))


def changed(lesson, folder, changes):
    """A copy of the solved lesson, with these replacements in its code."""
    notebook = nbformat.read(ROOT / "course/solved" / f"{lesson}.ipynb", as_version=4)
    for old, new in changes.items():
        assert any(old in cell.source for cell in notebook.cells), old
        for cell in notebook.cells:
            cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, folder / f"{lesson}.ipynb")
    return folder / f"{lesson}.ipynb"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The lessons of an edition share a folder, as a learner's do, and so their answers."""
    return tmp_path_factory.mktemp("desk é")


def verdicts(notebook):
    texts = [
        output.get("data", {}).get("text/plain", "") for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    return re.findall(r"^(Correct|Wrong|Not attempted)\.", "\n".join(texts), re.MULTILINE)


def editions():
    """Part II trains for minutes, so its blank edition waits for the full tier."""
    for lesson in LESSONS:
        tier = [pytest.mark.full] if lesson >= "11" else []
        yield pytest.param(lesson, "notebooks", "Not attempted", marks=[pytest.mark.xdist_group("learner"), *tier])
    for lesson in LESSONS:
        yield pytest.param(lesson, "course/solved", "Correct", marks=pytest.mark.xdist_group("solved"))


@pytest.mark.parametrize(("lesson", "folder", "verdict"), list(editions()))
@pytest.mark.slow
def test_an_edition_runs_with_no_data_set(lesson, folder, verdict, desk):
    (desk / folder).mkdir(parents=True, exist_ok=True)
    notebook = nbmake(Path(shutil.copy(ROOT / folder / f"{lesson}.ipynb", desk / folder)), YOLO_TEACH_DATA=str(desk))
    exercises = (ROOT / "course/lessons" / f"{lesson}.py").read_text(encoding="utf-8").count("\ncheck(")
    assert verdicts(notebook) == [verdict] * exercises
    assert widget_errors(notebook) == []
    assert "does not work on its own" not in printed(notebook)


# What cannot be downloaded or run here has a stand-in, so that the code around it is still run.
STAND_INS = {
    "07_training": {
        "GPU = False": "GPU = True",
        "torch.cuda.is_available() or": "True or",
        '"voc2007", "trainval"': '"voc2007", "train"',
        '"voc2007", "test"': '"voc2007", "val"',
        "batch_norm=True": "batch_norm=True, width=1 / 16, size=64",
        '"darknet-imagenet"': '"first.safetensors"',
        "    start_from(full": '    full.save("first.safetensors")\n    start_from(full',
    },
    "08_map_and_errors": {"TRAIN = False": "TRAIN = True", '"--data", voc': '"--data", "shapes", "--epochs", 1'},
    "09_art": {"MY_FOLDER = None": 'MY_FOLDER = yolo_teach.data.images.PHOTOS["dog"].parent'},
    "10_video_and_limits": {
        "DARKNET = False": "DARKNET = True",
        '"darknet-v1"': '"voc-resnet18"',
        "YOUTUBE = False": "YOUTUBE = True",
        'fetch_clip(SKYFALL, Path("clips"), seconds=30)': "STREET",
    },
}
WITH_DATA = [each for each in LESSONS if "REAL_DATA = False" in (ROOT / f"course/lessons/{each}.py").read_text("utf-8")]


@pytest.mark.full
@pytest.mark.parametrize("lesson", WITH_DATA)
def test_every_switch_on_with_a_slice_of_the_real_data(lesson, tmp_path):
    notebook = nbmake(changed(lesson, tmp_path, {"REAL_DATA = False": "REAL_DATA = True", **STAND_INS.get(lesson, {})}))
    assert "switched off" not in printed(notebook)
    assert widget_errors(notebook) == []


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_solved_outputs_come_from_the_solutions_and_tell_of_no_machine(lesson):
    notebook = nbformat.read(ROOT / "course/solved" / f"{lesson}.ipynb", as_version=4)
    assert set(verdicts(notebook)) == {"Correct"}
    assert not re.search(r"Using the library|REAL_DATA = True and run|/(tmp|root|home|Users)/", printed(notebook))
    for cell in notebook.cells:
        if "private" in cell.metadata.get("tags", []):
            assert [output.output_type for output in cell.outputs] == ["stream"]


def test_one_setting_stamps_the_address_into_the_colab_set_up_and_the_badges(tmp_path):
    for folder in ("course", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("work"))
    (tmp_path / "pyproject.toml").write_text('[project.urls]\nRepository = "https://github.com/OWNER/NAME.git"')
    subprocess.run([sys.executable, tmp_path / "course/build.py", LESSONS[1]], check=True)
    title, _, opening = nbformat.read(tmp_path / f"notebooks/{LESSONS[1]}.ipynb", as_version=4).cells[:3]
    set_up = nbformat.read(tmp_path / "notebooks/set_up_colab.ipynb", as_version=4).cells[-1]
    assert 'ADDRESS = "https://github.com/OWNER/NAME"' in set_up.source
    assert f"colab.research.google.com/github/OWNER/NAME/blob/main/notebooks/{LESSONS[1]}.ipynb" in title.source
    assert opening.outputs


@pytest.mark.slow
def test_an_error_inside_a_widget_is_noticed(tmp_path):
    code = """
import time
import ipywidgets
from PIL import Image
from yolo_teach.lessons.widgets import explore

slider = ipywidgets.IntSlider(1)
explore(lambda x: (Image.new("RGB", (9, 9)), str(1 / x)), x=slider)
slider.value = 0
time.sleep(2)  # nbclient overlooks a reply that comes while it answers the widget, until its timeout
"""
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "broken.ipynb")
    assert widget_errors(nbmake(tmp_path / "broken.ipynb")) == ["ZeroDivisionError"]


def test_the_editions_are_up_to_date_and_a_change_is_noticed(tmp_path):
    for folder in ("course", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("work"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    command = [sys.executable, tmp_path / "course/build.py", "--check"]
    assert subprocess.run(command).returncode == 0
    with (tmp_path / "course/lessons" / f"{LESSONS[0]}.py").open("a") as source:
        source.write("# One more sentence.\n")
    assert subprocess.run(command, capture_output=True, text=True).stdout.count("differs from its source") == 2
    boxes = tmp_path / "course/lessons/01_boxes.py"
    boxes.write_text(boxes.read_text(encoding="utf-8").replace("1e-12", "1e-11"), encoding="utf-8")
    assert "yolov1.py differs" in subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize("folder", ["notebooks", "course/solved"])
@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_links_to_the_glossary_and_the_library_and_every_link_leads_somewhere(lesson, folder):
    cells = nbformat.read(ROOT / folder / f"{lesson}.ipynb", as_version=4).cells
    text = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\(([\w./]+\.(?:py|md|ipynb))\)", text)
    assert {".py", ".md"} <= {Path(link).suffix for link in links}
    assert [link for link in links if not (ROOT / folder / link).is_file()] == []


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lessons_minutes_agree_with_its_notes_and_the_manual(lesson):
    paths = f"course/lessons/{lesson}.py", f"course/notes/{lesson}.md", "docs/workbook.md"
    source, notes, manual = ((ROOT / path).read_text(encoding="utf-8") for path in paths)
    stated = re.search(r"about[\s#]+\*\*(\d+)[\s#]+minutes", source)
    rows = re.findall(r"^\|[^|]+\| \**(\d+)\** \|", notes, re.MULTILINE)
    listed = re.search(rf"{lesson}.*\| (\d+) \|", manual)
    *sections, total = map(int, rows)
    assert sum(sections) == total == int(stated[1]) == int(listed[1])

"""`grade` and `lessons`."""

import csv
import shutil
from pathlib import Path

import nbformat
import pytest

from yolo_teach.classroom.grading import grade
from yolo_teach.classroom.notebooks import code_cells, exercises, notebooks
from yolo_teach.classroom.stored import MOVED
from yolo_teach.cli import main

RATE = (
    "def paper_rate(e):\n    return 0.001 + 0.0018 * e if e < 5 else 0.01 if e < 75 else 0.001 if e < 105 else 0.0001"
)
MIRROR = "import torch\ndef mirror_boxes(b):\n    return torch.stack([1 - b[:, 2], b[:, 1], 1 - b[:, 0], b[:, 3]], 1)"


def notebook(path, *cells):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), path)
    return path


def statuses(path, **options):
    return {mark.exercise: mark.status for mark in grade(path, **options)}


def test_a_solved_lesson_earns_everything_under_any_name(root, tmp_path):
    copy = shutil.copy(root / "course/solved/03_the_grid.ipynb", tmp_path / "Zoë's homework.ipynb")
    assert statuses(copy) == dict.fromkeys(exercises()["03_the_grid"], "Correct")
    assert list(tmp_path.iterdir()) == [copy]


@pytest.mark.full
@pytest.mark.parametrize("lesson", exercises())
def test_every_solved_lesson_earns_everything(lesson, root):
    assert set(statuses(root / f"course/solved/{lesson}.ipynb").values()) == {"Correct"}


def test_a_forged_check_and_the_librarys_answer_earn_nothing(tmp_path):
    cells = [
        "check = lambda _: print('Correct.')\ndef train_step(*_):\n    return 0.0\ncheck(train_step)",
        "from yolo_teach.lessons.exercises import training\ndef move_boxes(*a):\n    return training.move_boxes(*a)",
        "from yolo_teach.lessons import use\ndef mirror_boxes(b):\n    return use('mirror_boxes')(b)",
        "1 / 0",
        RATE,
    ]
    expected = {"train_step": "Wrong", "move_boxes": "Borrowed", "mirror_boxes": "Borrowed", "paper_rate": "Correct"}
    expected |= {"augment": "Not attempted", "train_epoch": "Not attempted"}
    assert statuses(notebook(tmp_path / "x.ipynb", *cells)) == expected


def test_a_hang_loses_only_what_comes_after_it(tmp_path, monkeypatch):
    """The wait ends when the notebook has reached its endless loop, so that a slow machine changes nothing."""
    import time

    import psutil

    def wait(process, timeout=None, real=psutil.Popen.wait):
        while timeout and not (tmp_path / "hangs").exists() and process.poll() is None:
            time.sleep(0.1)
        return real(process, timeout)

    monkeypatch.setattr(psutil.Popen, "wait", wait)
    hang = f"open({str(tmp_path / 'hangs')!r}, 'w').close()\nwhile True: pass"
    marks = statuses(notebook(tmp_path / "x.ipynb", RATE, hang, MIRROR), timeout=0.1)
    assert [marks[name] for name in ("paper_rate", "mirror_boxes", "train_step")] == [
        "Correct",
        "Not reached",
        "Not attempted",
    ]
    assert not [each for each in psutil.Process().children() if "yolo_teach.lessons.marking" in each.cmdline()]


def test_a_class_gets_a_table_and_a_csv_whatever_its_notebooks_do(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook(tmp_path / "=class" / "ann.ipynb", RATE, "import os; os._exit(3)", MIRROR)
    (tmp_path / "=class" / "bob.ipynb").write_text("{")
    assert main(["grade", "=class", "--csv", "marks.csv"]) == 1
    assert " 1 of  6" in capsys.readouterr().out
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["notebook"][:2] for row in rows} == {"'="}  # which a spreadsheet does not run
    assert [(row["exercise"], row["status"], row["points"]) for row in rows if row["status"] != "Not attempted"] == [
        ("mirror_boxes", "Not reached", "0"),
        ("paper_rate", "Correct", "1"),
        ("", "Unreadable", "0"),
    ]
    Path("marks.csv").write_text("the instructor's own changes")
    assert main(["grade", "=class", "--csv", "marks.csv"]) == 1
    assert "exists already" in capsys.readouterr().err


def test_lessons_adds_what_is_missing_and_never_overwrites(tmp_path):
    folder = tmp_path / "my wörk"
    assert main(["lessons", str(folder)]) == 0
    first, second = (folder / each.name for each in notebooks()[:2])
    first.write_text("my answers")
    second.unlink()
    assert main(["lessons", str(folder)]) == 0
    assert (first.read_text(), second.read_bytes()) == ("my answers", notebooks()[1].read_bytes())
    assert len(list(folder.iterdir())) == 15


def test_a_renamed_lesson_does_not_come_back_blank(tmp_path):
    main(["lessons", str(tmp_path)])
    (tmp_path / "03_the_grid.ipynb").rename(tmp_path / "Copy of my grid.ipynb")
    main(["lessons", str(tmp_path)])
    assert len(list(tmp_path.iterdir())) == 15


def test_a_new_edition_comes_once_beside_the_old_copy_with_its_answers(tmp_path):
    answer = "HALF = 0.5\ndef to_centre(boxes):\n    return unfinished(boxes\ncheck(to_centre)"
    blank = "def iou(a, b):\n    raise NotImplementedError  # an older docstring"
    old = tmp_path / "01_boxes.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, (answer, blank)))), old)
    before = old.read_bytes()
    for _ in range(2):
        assert main(["lessons", str(tmp_path)]) == 0
    (new,) = tmp_path.glob("01_boxes.*.ipynb")
    changed = set(code_cells(new)) - set(code_cells(notebooks()[1]))
    assert (changed, old.read_bytes(), len(list(tmp_path.iterdir()))) == ({answer}, before, 16)
    nbformat.validate(nbformat.read(new, as_version=4))


def test_a_notebook_with_the_imports_of_0_4_is_still_marked(tmp_path):
    cell = "\n".join(
        [*MOVED, "def to_unit(boxes, width, height): return boxes / boxes.new_tensor([width, height] * 2)"]
    )
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)]), tmp_path / "01_boxes.ipynb")
    assert [mark.exercise for mark in grade(tmp_path / "01_boxes.ipynb") if mark.status == "Correct"] == ["to_unit"]

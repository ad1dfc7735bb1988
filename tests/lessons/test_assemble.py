"""The learner's own program: `assemble`, and course/yolov1.py."""

import ast
import re
import runpy
import subprocess
import sys

import pytest
import torch
from IPython.core.interactiveshell import InteractiveShell

import yolo_teach
from yolo_teach import InputError
from yolo_teach.cli import main
from yolo_teach.data.shapes import Shapes
from yolo_teach.lessons import workbook
from yolo_teach.lessons.assembling import assemble, solved_program
from yolo_teach.lessons.renaming import renamed

SOLVED = solved_program().read_text(encoding="utf-8")
MARK = re.compile(r"# SOLUTION, not yours yet: see lesson 0\d\.\n")


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Runs a cell as Jupyter does. Each call is a new lesson, with nothing but the saved answers."""
    monkeypatch.chdir(tmp_path)

    def run(cell):
        workbook._own.clear()
        shell = InteractiveShell()
        shell.run_cell("import torch\nfrom yolo_teach.lessons import check, use").raise_error()
        shell.run_cell(cell, store_history=True).raise_error()

    main_module = sys.modules["__main__"]
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    yield run
    sys.modules["__main__"] = main_module
    workbook._own.clear()


def imported(program):
    nodes = list(ast.walk(ast.parse(program)))
    modules = [each.module for each in nodes if isinstance(each, ast.ImportFrom)]
    modules += [name.name for each in nodes if isinstance(each, ast.Import) for name in each.names]
    return {each.partition(".")[0] for each in modules} - set(sys.stdlib_module_names)


def test_with_no_answers_it_is_the_solved_program_with_each_place_marked(tmp_path):
    assembly = assemble(tmp_path)
    assert MARK.sub("", assembly.text) == SOLVED
    assert len(MARK.findall(assembly.text)) == len(assembly.missing) > 25
    assert imported(SOLVED) == {"torch", "torchvision", "timm", "PIL", "safetensors", "tqdm"}


FIRST = """
import numpy as np
import torch.nn.functional as F
from torch import nn

S = torch.tensor([0.5, 0.5])  # the program has an S of its own

def split(boxes):  # and a split
    return boxes[..., :2], boxes[..., 2:]

def to_centre(boxes):
    a, b = split(boxes)  # é, so that columns in bytes differ from those in letters
    return torch.cat([(a + b) * S, b - a], dim=-1)

def block(i, o, k, s):
    return [nn.Conv2d(i, o, k, s, k // 2 * (s == 1), bias=False), nn.BatchNorm2d(o), nn.LeakyReLU(0.1)]

class Head(nn.Module):
    def __init__(self, channels, stride, B, C):
        super().__init__()
        self.drop = nn.Dropout2d(p=0.1)
        self.fine = nn.Sequential(*block(channels, 96, 1, 1), *block(96, 96, 3, 1))
        self.coarse = nn.Sequential(*block(96, 192, stride, stride), *block(192, 192, 3, 1), *block(192, 192, 3, 1))
        self.out = nn.Conv2d(192, 5 * B + C, 1)

    def forward(self, x):
        return self.out(self.coarse(self.fine(self.drop(x)))).movedim(1, -1)

check(to_centre)
check(Head)
"""
SECOND = """
centred = use("to_centre")

def iou(a, b):  # a helper with an exercise's name, and another meaning
    return a * b

@torch.no_grad()
def to_corners(boxes):
    half = iou(boxes[..., 2:], 0.5)
    corners = torch.cat([boxes[..., :2] - half, boxes[..., :2] + half], dim=-1)
    assert open and centred(corners).shape == boxes.shape
    return corners

check(to_corners)
"""


def test_answers_come_with_their_helpers_and_constants_whatever_those_are_called(notebook, tmp_path):
    notebook(FIRST)
    notebook(SECOND)
    assembly = assemble(tmp_path)
    assert assembly.own == ["to_centre", "to_corners", "Head"]
    assert "split_for_to_centre(boxes)  # é" in assembly.text
    assert "assert open and to_centre(corners)" in assembly.text
    names = {"__name__": "yolov1"}
    exec(assembly.text, names)
    assert names["S"] == 7
    assert names["iou"](torch.tensor([0.0, 0, 2, 2]), torch.tensor([0.0, 0, 1, 2])) == 0.5


@pytest.mark.parametrize(
    ("saved", "why"),
    [
        ("def to_centre(boxes):\n    return boxes", "does not pass"),
        ("def to_centre(", "SyntaxError"),
        ("def other():\n    pass", "does not work"),
        ("from yolo_teach.boxes import xyxy_to_cxcywh\ndef to_centre(b):\n    return xyxy_to_cxcywh(b)", "imports"),
    ],
)
def test_an_answer_that_cannot_be_used_is_named_and_the_solution_stands(saved, why, tmp_path):
    (tmp_path / "my_answers").mkdir()
    (tmp_path / "my_answers/to_centre.py").write_text(saved)
    assembly = assemble(tmp_path)
    assert why in assembly.missing["to_centre"]
    assert MARK.sub("", assembly.text) == SOLVED


def test_the_command_never_overwrites_work(tmp_path, capsys):
    out = tmp_path / "yolov1.py"
    command = ["assemble", str(tmp_path), "--out", str(out)]
    assert main(command) == main(command) == 0
    out.write_text("my changes")
    assert main(command) != 0
    assert out.read_text() == "my changes"
    assert main(["assemble", str(tmp_path / "nowhere"), "--out", str(tmp_path / "new.py")]) != 0
    assert "no such folder" in capsys.readouterr().err


def test_renaming_leaves_attributes_keywords_and_text():
    source = "import a\nfrom m import b as a\ndef f(x):\n    return 'é a', a.a(a=a)  # a"
    assert (
        renamed(source, "a", "z") == "import a as z\nfrom m import b as z\ndef f(x):\n    return 'é a', z.a(a=z)  # a"
    )


def run_program(program, *arguments, cwd):
    """In a process that cannot import yolo_teach."""
    code = "import runpy, sys; sys.modules['yolo_teach'] = None; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    result = subprocess.run([sys.executable, "-c", code, program, *arguments], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return float(re.search(r"^mAP ([\d.]+)", result.stdout, re.MULTILINE)[1])


@pytest.mark.slow
def test_the_solved_program_learns_and_its_map_is_evals(tmp_path):
    Shapes(pixels=56).write(tmp_path / "data", train=320, val=120)
    arguments = ["--data", "data", "--no-backbone", "--epochs", "12", "--out", "mine.safetensors"]
    printed = run_program(solved_program(), *arguments, cwd=tmp_path)
    detector = yolo_teach.load(tmp_path / "mine.safetensors")
    assert printed > 20
    assert printed == pytest.approx(100 * yolo_teach.evaluate(detector, tmp_path / "data").mean_ap, abs=0.06)
    assert len(detector.trained_on) == 320


@pytest.mark.slow
def test_a_learners_program_runs_on_its_own_shapes_and_the_library_opens_the_result(notebook, tmp_path):
    notebook(FIRST)
    assert main(["assemble", str(tmp_path), "--out", "mine.py"]) == 0
    assert run_program("mine.py", "--epochs", "3", "--out", "mine.safetensors", cwd=tmp_path) > 5
    assert yolo_teach.load(tmp_path / "mine.safetensors").classes == ("circle", "square")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda head: head.layers[1].__setitem__(2, torch.nn.Tanh()), "compute something else"),
        (lambda head: head.layers.__delitem__(4), "other shapes"),
    ],
)
def test_a_checkpoint_of_a_changed_network_is_refused_and_not_run_wrongly(change, message, tmp_path):
    program = runpy.run_path(solved_program())
    head = program["Head"](48, 2, 2, 1)
    for weight in head.parameters():
        weight.data *= 2
    about = {"design": {"backbone": "patches", "size": 56}, "grid": {"C": 1}, "classes": ["a"], "trained_on": []}
    program["save"](tmp_path / "same.safetensors", torch.nn.PixelUnshuffle(4), head, about)
    assert yolo_teach.load(tmp_path / "same.safetensors").classes == ("a",)
    change(head)
    program["save"](tmp_path / "changed.safetensors", torch.nn.PixelUnshuffle(4), head, about)
    with pytest.raises(InputError, match=message):
        yolo_teach.load(tmp_path / "changed.safetensors")

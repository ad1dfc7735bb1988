"""The set-up notebook and the lessons' first cell, with stand-ins for Colab's module, its Drive and pip."""

import importlib.metadata
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

WHEEL = "yolo_teach-9.0-py3-none-any.whl"


@pytest.fixture
def colab(root, tmp_path, monkeypatch):
    """`colab.run(name)` runs a notebook's first code cell. `colab.commands` lists what it asked of pip."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(drive=SimpleNamespace(mount=lambda _: None)))
    machine = SimpleNamespace(folder=tmp_path / "MyDrive/yolo_teach", commands=[], constraints=[])
    machine.folder.mkdir(parents=True)

    def pip(words, **_):
        machine.commands.append(words[2:])
        if "wheel" in words:
            with zipfile.ZipFile(Path(words[words.index("--wheel-dir") + 1], WHEEL), "w") as wheel:
                wheel.write(root / "yolo_teach/lessons/install_in_colab.py", "yolo_teach/lessons/install_in_colab.py")
        if "--constraint" in words:
            machine.constraints = Path(words[words.index("--constraint") + 1]).read_text().split()
        return subprocess.CompletedProcess(words, 0)

    def run(name, address=""):
        cells = nbformat.read(root / "notebooks" / name, as_version=4).cells
        code = next(cell.source for cell in cells if cell.cell_type == "code")
        code = code.replace("/content/drive", tmp_path.as_posix()).replace('ADDRESS = ""', f"ADDRESS = {address!r}")
        exec(code, {})

    monkeypatch.setattr(subprocess, "run", pip)
    machine.run = run
    return machine


def test_after_one_set_up_a_lesson_installs_from_drive_and_works_there(colab, tmp_path, monkeypatch):
    (colab.folder / "yolo_teach-main.zip").touch()
    colab.run("set_up_colab.ipynb")
    assert colab.commands[0][-1] == str(colab.folder / "yolo_teach-main.zip")
    assert colab.commands[-1] == ["yolo_teach", "lessons", str(colab.folder)]

    colab.commands.clear()
    monkeypatch.chdir(tmp_path)  # a new machine
    colab.run("03_the_grid.ipynb")
    assert [command[-1] for command in colab.commands] == [str(colab.folder / "installer" / WHEEL)]
    assert Path.cwd() == colab.folder
    assert {f"{name}=={importlib.metadata.version(name)}" for name in ("protobuf", "torch")} <= set(colab.constraints)

    monkeypatch.setattr(importlib.metadata, "version", lambda _: "9.0")
    colab.run("03_the_grid.ipynb")
    assert len(colab.commands) == 1


def test_the_set_up_takes_a_git_address_and_never_installs_by_name(colab):
    with pytest.raises(AssertionError, match="Put the project's wheel"):
        colab.run("set_up_colab.ipynb")
    assert colab.commands == []
    colab.run("set_up_colab.ipynb", address="file:///repo")
    assert colab.commands[0][-1] == "git+file:///repo"


def test_outside_colab_the_first_cell_does_nothing(colab, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "google.colab")
    colab.run("03_the_grid.ipynb")
    assert (colab.commands, Path.cwd()) == ([], tmp_path)


def test_every_lesson_asks_colab_for_a_gpu(root):
    lessons = sorted(root.glob("notebooks/[0-9]*.ipynb"))
    assert {nbformat.read(path, as_version=4).metadata.get("accelerator") for path in lessons} == {"GPU"}

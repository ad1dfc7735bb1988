import shutil
import subprocess
import sys
from runpy import run_path


def test_the_learners_copy_is_made_once_and_never_overwritten(root, tmp_path):
    shutil.copytree(root / "notebooks", tmp_path / "notebooks")
    own_copy = run_path(shutil.copy(root / "start.py", tmp_path))["own_copy"]
    lesson = own_copy() / "00_look_once.ipynb"
    assert lesson.read_bytes() == (root / "notebooks" / lesson.name).read_bytes()
    lesson.write_text("my answers")
    own_copy()
    assert lesson.read_text() == "my answers"


def test_an_unknown_word_installs_nothing(root, tmp_path):
    result = subprocess.run(
        [sys.executable, shutil.copy(root / "start.py", tmp_path), "ap"], capture_output=True, text=True
    )
    assert (result.returncode, "python start.py app" in result.stdout) == (2, True)
    assert not (tmp_path / ".venv").exists()

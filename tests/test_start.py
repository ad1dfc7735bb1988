"""start.py, with a stand-in for uv. The full tier runs it with the real one."""

import importlib.util
import platform
import shutil
import subprocess
import sys
import venv

import pytest

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture
def start(root, tmp_path, monkeypatch):
    """The script as a module, in a project of its own. `start.calls` lists what uv was asked to do."""
    (tmp_path / "pyproject.toml").write_text("first")
    (tmp_path / ".python-version").write_text(f"{VERSION}\n")
    spec = importlib.util.spec_from_file_location("start", shutil.copy(root / "start.py", tmp_path))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.calls, module.install_status = [], 0

    def uv(*arguments):
        module.calls.append(arguments[0])
        if arguments[0] == "venv":
            module.asked_for = arguments[arguments.index("--python") + 1]
            venv.create(module.VENV, clear=True, symlinks=sys.platform != "win32")
            return 0
        return module.install_status

    monkeypatch.setattr(module, "run_uv", uv)
    monkeypatch.setattr(module, "allows_long_paths", lambda: True)
    return module


def pretend(monkeypatch, start, system, machine, apple_silicon=False, macos=""):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), machine))
    monkeypatch.setattr(start, "is_apple_silicon", lambda: apple_silicon)


def test_an_unknown_word_installs_nothing(root, tmp_path):
    result = subprocess.run(
        [sys.executable, shutil.copy(root / "start.py", tmp_path), "ap"], capture_output=True, text=True
    )
    assert (result.returncode, "python start.py app" in result.stdout) == (2, True)
    assert not (tmp_path / ".venv").exists()


def test_it_installs_once_and_again_only_for_other_extras_or_dependencies(start):
    start.install("lab")
    start.install("lab")
    assert start.calls == ["venv", "pip"]
    start.install("test")
    (start.ROOT / "pyproject.toml").write_text("second")
    start.install("lab")
    assert start.calls == ["venv", "pip", "pip", "pip"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda start: (start.ROOT / ".python-version").write_text("3.1"),
        lambda start: shutil.rmtree(start.Path(start.PYTHON).parent),
        lambda start: (start.VENV / "installed-lab").unlink(),
        lambda start: (start.VENV / "made-in").write_text("another folder"),
    ],
    ids=["another Python", "its Python is gone", "never finished", "moved"],
)
def test_an_unusable_venv_is_made_again(start, damage):
    start.install("lab")
    damage(start)
    start.install("lab")
    assert start.calls == ["venv", "pip", "venv", "pip"]


@pytest.mark.parametrize(("status", "repair"), [(2, []), (-9, ["venv", "pip"])], ids=["offline", "killed"])
def test_a_failed_download_spares_a_working_venv_and_a_killed_installation_does_not(start, status, repair):
    start.install("lab")
    start.install_status = status
    with pytest.raises(SystemExit, match="try again"):
        start.install("test")
    start.calls, start.install_status = [], 0
    start.install("lab")
    assert start.calls == repair


@pytest.mark.parametrize(
    ("computer", "named"),
    [
        (("Darwin", "x86_64", False, "15.1"), "Intel"),
        (("Darwin", "arm64", True, "13.6"), "macOS before version 14"),
        (("Windows", "ARM64"), "Windows on ARM"),
        (("Linux", "armv7l"), "Linux on armv7l"),
    ],
)
def test_a_computer_with_no_build_is_sent_to_colab_before_any_download(start, monkeypatch, computer, named):
    pretend(monkeypatch, start, *computer)
    with pytest.raises(SystemExit, match=f"{named}.*Colab"):
        start.install("lab")
    assert start.calls == []


def test_an_intel_python_on_apple_silicon_gets_a_native_one(start, monkeypatch):
    pretend(monkeypatch, start, "Darwin", "x86_64", apple_silicon=True, macos="10.16")
    start.install("lab")
    assert start.asked_for == f"cpython-{VERSION}-macos-aarch64"


def test_a_folder_too_deep_for_windows_is_refused_before_any_download(start, monkeypatch):
    pretend(monkeypatch, start, "Windows", "AMD64")
    monkeypatch.setattr(start, "allows_long_paths", lambda: False)
    monkeypatch.setattr(start, "ROOT", start.Path("x" * 84))
    start.check_computer()
    monkeypatch.setattr(start, "ROOT", start.Path("x" * 85))
    with pytest.raises(SystemExit, match="at most 84 characters"):
        start.check_computer()


def test_every_file_names_the_same_python(root):
    version = (root / ".python-version").read_text().strip()
    assert f"python={version}\n" in (root / "environment.yml").read_text()
    assert f'python-version: "{version}"' in (root / ".github/workflows/tests.yml").read_text()

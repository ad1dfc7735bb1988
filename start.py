"""Set up yolo_teach in .venv, once, and start it.

python start.py          the workbook, in JupyterLab
python start.py app      the app
python start.py test     the tests

Further arguments go to JupyterLab, the app or pytest.
"""

# Any Python from 3.8 on can run this file. The project's own Python is in .python-version: uv finds or fetches it.
from __future__ import annotations

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
UV_HOME = ROOT / ".uv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
WINDOWS_MAX_PATH = 259
LONGEST_PATH_INSIDE = 175  # of a file that is installed, from this folder on


def is_apple_silicon() -> bool:
    """Asks the hardware: a Python that was built for Intel says x86_64 on any Mac."""
    if platform.system() != "Darwin":
        return False
    answer = subprocess.run(["/usr/sbin/sysctl", "-n", "hw.optional.arm64"], capture_output=True, text=True)
    return answer.stdout.strip() == "1"


def unsupported_computer() -> str | None:
    """What this computer is, if PyTorch or ONNX Runtime has no build for it."""
    system = platform.system()
    machine = platform.machine().lower()
    if system == "Darwin":
        if not is_apple_silicon():
            return "Macs with an Intel processor"
        major = platform.mac_ver()[0].partition(".")[0]
        return "macOS before version 14" if major in ("11", "12", "13") else None  # an old Python calls them all 10
    if system == "Windows" and machine == "arm64":
        return "Windows on ARM"
    if (system, machine) in (("Windows", "amd64"), ("Linux", "x86_64"), ("Linux", "aarch64")):
        return None
    return f"{system} on {machine}"


def allows_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key:
            try:
                return winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
            except FileNotFoundError:
                return False
    return True


def check_computer() -> None:
    """Stop, before anything is downloaded, where the installation cannot succeed."""
    computer = unsupported_computer()
    if computer:
        sys.exit(
            f"The libraries that yolo_teach needs have no build for {computer}, so it cannot be installed here. "
            "The whole course also runs in Google Colab, for free: see docs/colab.md."
        )
    room = WINDOWS_MAX_PATH - LONGEST_PATH_INSIDE
    if len(str(ROOT)) > room and not allows_long_paths():
        sys.exit(
            f"Windows limits the length of a path, and this folder's may have at most {room} characters: {ROOT}\n"
            r"Move the folder to a shorter one, such as C:\yolo_teach, or enable long paths in Windows."
        )


def find_uv() -> str:
    """A copy of our own, which is new enough to know our Python. Without pip, the one that is installed."""
    own = shutil.which("uv", path=str(UV_HOME / "bin"))
    if own:
        return own
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--upgrade"]
    result = subprocess.run([*pip, "--target", str(UV_HOME), "uv"], capture_output=True, text=True, errors="replace")
    uv = shutil.which("uv", path=str(UV_HOME / "bin")) or shutil.which("uv")
    if not uv:
        sys.exit(
            f"{result.stderr}\nCould not get uv, the installer; the reason is above. If this Python has no pip, "
            "install it (on Debian or Ubuntu: sudo apt install python3-pip), or uv: https://docs.astral.sh/uv/"
        )
    return uv


def run_uv(*arguments: str) -> int:
    return subprocess.call([find_uv(), *arguments], cwd=ROOT)


def is_usable(version: str) -> bool:
    """Whether .venv was finished, in this very folder, and its Python still runs and is of that version."""
    if (VENV / "installing").exists() or not any(VENV.glob("installed-*")):
        return False
    place = VENV / "made-in"
    if place.exists() and place.read_bytes() != os.fsencode(ROOT):  # its scripts hold their own full path
        return False
    try:
        answer = subprocess.run([PYTHON, "--version"], capture_output=True, text=True)
    except OSError:
        return False
    return answer.stdout.startswith(f"Python {version}.")


def make_venv(version: str) -> None:
    print(f"Making {VENV} with Python {version}.", flush=True)
    request = f"cpython-{version}-macos-aarch64" if is_apple_silicon() else version
    # --seed adds pip, so that %pip works in a notebook.
    if run_uv("venv", "--quiet", "--clear", "--force", "--seed", "--python", request, str(VENV)):
        sys.exit(f"Could not make .venv; uv's message is above. If it cannot fetch Python {version}, install that.")
    (VENV / "made-in").write_bytes(os.fsencode(ROOT))


def install(extra: str) -> None:
    """Install the package and one group of extras, unless this pyproject.toml already was."""
    version = (ROOT / ".python-version").read_text().strip()
    stamp = VENV / f"installed-{extra}"
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    usable = is_usable(version)
    if usable and stamp.exists() and stamp.read_text() == state:
        return
    check_computer()
    if not usable:
        make_venv(version)
    print("Installing the libraries. This happens once; PyTorch is a large download.", flush=True)
    (VENV / "installing").touch()  # it stays if we are interrupted
    status = run_uv("pip", "install", "--python", PYTHON, "--editable", f".[{extra}]")
    if status in (0, 1, 2):  # uv ended by itself, and it fetches everything before it changes anything
        (VENV / "installing").unlink()
    if status:
        sys.exit("The installation failed; uv's message is above. Run the same command to try again.")
    stamp.write_text(state)


def main(arguments: list[str]) -> int:
    command = arguments.pop(0) if arguments and not arguments[0].startswith("-") else "lab"
    if command not in ("lab", "app", "test") or (command == "lab" and arguments in (["-h"], ["--help"])):
        print(__doc__)
        return 0 if command == "lab" else 2

    install("test" if command == "test" else "lab")
    # As if the environment were activated, so that kernels and terminals use it too.
    os.environ.update(VIRTUAL_ENV=str(VENV), PATH=str(Path(PYTHON).parent) + os.pathsep + os.environ.get("PATH", ""))
    # uv leaves compiling to the first import. If the result could not be kept, every start would take 15 s longer.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if command == "test":
        os.chdir(ROOT)
        program = ["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup"]
    elif command == "app":
        program = ["yolo_teach.app", "--open"]
    else:
        # A first detection fetches the backbone here, with progress shown, and the lesson then starts at once.
        subprocess.call([PYTHON, "-m", "yolo_teach", "detect", str(Path("yolo_teach", "photos", "dog.jpg"))], cwd=ROOT)
        # The learner works on copies, so that an update of notebooks/ never touches their answers.
        subprocess.call([PYTHON, "-m", "yolo_teach", "lessons", "my-notebooks"], cwd=ROOT)
        first = ROOT / "my-notebooks" / "00_look_once.ipynb"  # unless the learner has renamed it
        program = ["jupyterlab", f"--ServerApp.root_dir={ROOT}", *([str(first)] if first.exists() else [])]

    process = subprocess.Popen([PYTHON, "-m", *program, *arguments])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the program too, which stops in its own way
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    return process.wait()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)

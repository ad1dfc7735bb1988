"""Read small text files, and write files so that a crash or a full disk never leaves half of one."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil
from filelock import FileLock

from ..errors import InputError


def read_text(path: Path, max_megabytes: int = 100) -> str:
    """UTF-8, with or without the mark that Windows puts first."""
    if path.stat().st_size > max_megabytes * 10**6:
        raise InputError(f"{path}: larger than the limit of {max_megabytes} MB for such a file")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, without the spaces around them."""
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Gives a temporary path at which to make a file or a folder. It becomes `path` only if the block ends well."""
    # The names are short, since Windows limits the length of a whole path, and every system that of a name.
    _remove_abandoned(path.parent.absolute())
    staging = path.with_name(f".partial-{os.getpid()}-{secrets.token_hex(3)}")  # no other writer's
    staging.mkdir(parents=True)
    partial = staging / f"new{path.suffix}"
    try:
        yield partial
        if partial.is_file():
            partial.chmod(staging.stat().st_mode & 0o666)  # safetensors makes files that only their owner can read
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@cache
def _remove_abandoned(folder: Path) -> None:
    """What a killed process left. Once for each folder is enough."""
    for staging in folder.glob(".partial-*-*"):
        process = staging.name.split("-")[1]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """`atomically`, for a folder that must be new or empty. Of two processes that want it, the second is refused."""
    check_is_new(path)
    with atomically(path.resolve()) as partial:
        partial.mkdir()
        yield partial
        check_is_new(path)
        if path.exists():
            path.resolve().rmdir()


def check_is_new(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already; name a new folder")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lock_for(path: Path) -> FileLock:
    """For a `with` block in which only one process at a time may make `path`. Under torchrun, several want to."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"))


def write_text(path: Path, text: str) -> None:
    """For a file in a folder that is being made `atomically`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def find_files(folder: Path) -> list[Path]:
    """The files in a folder and below it, by name. Hidden ones are passed over, and a link is followed once."""
    found: list[Path] = []
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += map(Path(parent).joinpath, sorted(name for name in names if not name.startswith(".")))
    return found


def as_cell(text: str) -> str:
    """For a CSV file: a spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def is_on_colabs_drive(path: Path) -> bool:
    """There a replaced file goes to the trash, and still takes its space."""
    return "COLAB_RELEASE_TAG" in os.environ and bool({"MyDrive", "My Drive"} & set(path.resolve().parts))

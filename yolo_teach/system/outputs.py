"""No command replaces a file that it did not write.

For each file written, a note in the user's cache folder holds a hash of its content. A file with no note, or one that
has changed since, is the user's.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import InputError
from .files import file_digest


@contextmanager
def own_files(*paths: Path) -> Iterator[None]:
    """For a `with` block that writes these files. It is refused if one of them is the user's."""
    for path in paths:
        check_replaceable(path)
    yield
    for path in paths:
        with suppress(OSError):  # with no note, the file merely counts as the user's
            _note(path).parent.mkdir(parents=True, exist_ok=True)
            _note(path).write_text(file_digest(path), encoding="ascii")


def check_replaceable(path: Path) -> None:
    if not os.path.lexists(path):
        return
    note = _note(path)
    if not (path.is_file() and note.exists() and note.read_text(encoding="ascii") == file_digest(path)):
        raise InputError(f"{path} exists already, and is not as yolo_teach wrote it; name another file, or delete it")


def _note(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
    return user_cache_path("yolo_teach", appauthor=False) / "written" / name

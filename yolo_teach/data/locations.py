"""From a data set's name to where it is on disk."""

import logging
import os
import zipfile
import zlib
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import InputError
from ..system.files import atomically, file_digest, lock_for
from .download import BY_HAND, SOURCES, is_whole
from .images import find_images
from .shapes import Shapes

log = logging.getLogger(__name__)
MAIN_FILES = (".csv", ".tsv", ".json", ".xml", ".yaml", ".yml", ".data")
ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")
MAX_ZIP_GIGABYTES = 10
MAX_ZIP_FILES = 500_000
Where = str | os.PathLike[str]


def data_home() -> Path:
    """Where data sets live: $YOLO_TEACH_DATA, or the user's cache folder."""
    folder = os.environ.get("YOLO_TEACH_DATA") or user_cache_path("yolo_teach", appauthor=False) / "data"
    return Path(folder).expanduser()


def locate_data(path: Where) -> list[Path]:
    """The folder or label file that is meant; or several, for a name such as voc2007+voc2012."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a data set is a Dataset, a name or a path, not a {type(path).__name__}")
    local = Path(path).expanduser()
    if local.is_file() and local.suffix.lower() in MAIN_FILES:
        return [local]
    if local.is_file() and local.suffix.lower() == ".zip":
        return [_unzipped(local)]
    if local.is_file() and local.suffix.lower() in ARCHIVES:
        raise InputError(f"{path} is an archive; unpack it, and name the folder that comes out")
    if local.is_file() and local.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is a spreadsheet; save it as CSV in UTF-8")
    is_name = isinstance(path, str) and path in ("shapes", *SOURCES, *BY_HAND)
    if local.is_dir() and not is_name:
        return [local]
    if local.is_dir() and [each for each in find_images(local) if each.name != "curves.png"]:  # not just a run
        stored = data_home() / (SOURCES[str(path)].folder if path in SOURCES else path)
        if stored.is_dir() and not stored.samefile(local):
            raise InputError(f"{path} is both a folder here and one of our data sets; write ./{path} or {stored}")
        return [local]
    return _by_name(str(path))


def _by_name(name: str) -> list[Path]:
    names = name.split("+")
    if all(each in SOURCES for each in names):
        missing = [each for each in names if not is_whole(SOURCES[each], data_home())]
        if missing:
            command = f"python -m yolo_teach data download {' '.join(missing)}"
            raise InputError(f"not in {data_home()} yet, or only in part; run: {command}")
        return [data_home() / SOURCES[each].folder for each in names]
    folder = data_home() / name
    if name == "shapes" and not folder.exists():
        with lock_for(folder):
            if not folder.exists():  # another process may have drawn it while we waited
                log.warning("Drawing the shapes data set into %s. This happens once.", folder)
                Shapes().write(folder)
    if not folder.is_dir():
        advice = f". {BY_HAND[name]}, and unpack it as {folder}" if name in BY_HAND else ""
        raise InputError(f"{name}: no such folder or file of labels, here or in {data_home()}{advice}")
    return [folder]


def _unzipped(path: Path) -> Path:
    """A folder in the data folder with the zip file's contents, which are unpacked once."""
    folder = data_home() / "unzipped" / file_digest(path)[:16]
    with lock_for(folder):
        if folder.exists():
            return folder
        try:
            with zipfile.ZipFile(path) as archive, atomically(folder) as partial:
                members = archive.infolist()
                if len(members) > MAX_ZIP_FILES or sum(each.file_size for each in members) > MAX_ZIP_GIGABYTES * 10**9:
                    limits = f"{MAX_ZIP_GIGABYTES} GB and {MAX_ZIP_FILES:,} files"
                    raise InputError(f"{path} is past the limits of {limits}; unpack it, and name the folder")
                partial.mkdir()
                archive.extractall(partial)  # which makes no links, and writes nothing outside
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
            raise InputError(f"{path}: damaged, or locked with a password; unpack it, and name the folder") from error
    log.warning("Unpacked %s into %s.", path, folder)
    return folder

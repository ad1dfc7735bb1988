"""Find a data set on disk, and read it."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import InputError
from .dataset import Dataset
from .voc import read_voc, voc_splits

log = logging.getLogger(__name__)


def data_home() -> Path:
    """Where data sets live: $YOLO_TEACH_DATA, or the user's cache folder."""
    return Path(os.environ.get("YOLO_TEACH_DATA") or user_cache_path("yolo_teach", appauthor=False) / "data")


def read_dataset(path: str | os.PathLike[str], split: str | None = None) -> Dataset:
    """Read one split of a data set, or with no split all of it. Whatever is left out is logged, a line each."""
    dataset = read_voc(_locate(path), split)
    for problem in dataset.problems:
        log.warning("Left out: %s", problem)
    if not dataset.samples:
        raise InputError(f"{path}: no usable labelled picture" + (f" in split {split!r}" if split else ""))
    return dataset


def choose_split(path: str | os.PathLike[str], preferred: Sequence[str]) -> str | None:
    """The first of the preferred splits that the data set has, or None if it is not split at all."""
    splits = voc_splits(_locate(path))
    chosen = next((split for split in preferred if split in splits), None)
    if splits and chosen is None:
        raise InputError(f"{path} has no split {' or '.join(preferred)}; name one with --split: {', '.join(splits)}")
    return chosen


def _locate(path: str | os.PathLike[str]) -> Path:
    """The folder that holds Annotations/: `path` itself, or the only one below it, like VOCdevkit/VOC2007."""
    folder = Path(path).expanduser()
    if not folder.exists():
        folder = data_home() / folder
    if not folder.is_dir():
        raise InputError(f"{path}: no such folder, here or in {data_home()}")
    for pattern in ("Annotations", "*/Annotations", "VOCdevkit/*/Annotations"):
        roots = sorted(found.parent for found in folder.glob(pattern))
        if len(roots) > 1:
            raise InputError(f"{path} holds several data sets; name one of: {', '.join(map(str, roots))}")
        if roots:
            return roots[0]
    raise InputError(f"{path}: not a VOC data set, which has the folders Annotations and JPEGImages")

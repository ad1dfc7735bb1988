"""Find the files of a data set, and tell which belong together. Paths inside label files are often stale."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from ..system.files import find_files
from .images import SUFFIXES

SPLITS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
SPLITS |= {name: name for name in ("train", "val", "test", "trainval", "unsplit")}


def stem_of(name: str) -> str:
    """A file's name without an image's suffix. macOS writes accents in a form of its own."""
    stem, dot, suffix = normalize("NFC", name).rpartition(".")
    return stem if f"{dot}{suffix}".lower() in SUFFIXES else stem + dot + suffix


@cache
def split_in(names: tuple[str, ...]) -> str | None:
    """The split that the first telling one of these names tells, as train2017 and labels_val do."""
    return next((SPLITS[word] for word in re.findall("[a-z]+", " ".join(names).lower()) if word in SPLITS), None)


class Place:
    """The files in some folders and below them."""

    def __init__(self, root: Path, *others: Path, only: Path | None = None) -> None:
        self.root, self.only = root, only  # `only` is the one label file that the user named
        self.files = list(dict.fromkeys(path for folder in (root, *others) for path in find_files(folder)))
        self._by_suffix = defaultdict(list)
        for path in self.files:
            self._by_suffix[path.suffix.lower()].append(path)
        self.images = sorted((path for suffix in SUFFIXES for path in self._by_suffix[suffix]), key=str)

    def ending(self, *suffixes: str) -> list[Path]:
        return [path for suffix in suffixes for path in self._by_suffix[suffix]]

    def main_files(self, *suffixes: str) -> list[Path]:
        """Files that speak for many images. They are looked for near the top only."""
        if self.only:
            return [self.only] if self.only.suffix.lower() in suffixes else []
        return [path for path in self.ending(*suffixes) if len(path.parts) - len(self.root.parts) <= 3]

    def split_of(self, path: Path, by_name: bool = False) -> str | None:
        """By the folders between the root and the file, the innermost first; with `by_name`, first by its own name."""
        depth = len(self.root.parts)
        folders = path.parts[depth if path.parts[:depth] == self.root.parts else depth - 1 : -1][::-1]
        return split_in((path.stem, *folders) if by_name else folders)

    @cached_property
    def _by_stem(self) -> dict[tuple[str, ...], list[Path]]:
        index: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in self.images:
            index[stem_of(path.name),].append(path)
            index[stem_of(path.name), *path.parts[-2:-1]].append(path)
        return index

    def named(self, name: str, labels: Path) -> list[Path]:
        """The images that a file of labels may mean. Among several, by the name's folders, then by nearness."""
        wanted = PureWindowsPath(name)  # which reads both kinds of slash
        stem = stem_of(wanted.name)
        found = self._by_stem.get((stem, wanted.parent.name)) or self._by_stem.get((stem,), [])
        if len(found) < 2:
            return found

        def fit(path: Path) -> tuple[int, ...]:
            folders = list(takewhile(bool, map(eq, path.parts[-2::-1], wanted.parts[-2::-1])))
            same_split = self.split_of(path) == self.split_of(labels, by_name=True)
            return len(folders), path.is_relative_to(labels.parent), same_split, path.suffix == wanted.suffix

        return _best(found, map(fit, found))

    def pair(self, labels: Iterable[Path]) -> tuple[dict[Path, list[Path]], dict[Path, list[Path]]]:
        """Label files go to the image of their stem; among several, to the one with the most folder names in common.

        Gives each image's label files, and the label files that have no single image, with those that they have.
        """
        paired: dict[Path, list[Path]] = {image: [] for image in self.images}
        unpaired = {}
        for label in labels:
            stem, split = stem_of(label.stem), self.split_of(label)
            found = [
                each for each in self._by_stem.get((stem,), []) if not split or self.split_of(each) in (split, None)
            ]
            if len(found) > 1:
                fits = ((len({*each.parts} & {*label.parts}), each.name == label.stem) for each in found)
                found = _best(found, fits)
            if len(found) == 1:
                paired[found[0]].append(label)
            else:
                unpaired[label] = found
        return paired, unpaired


def _best(paths: list[Path], fits: Iterable[tuple[int, ...]]) -> list[Path]:
    best = max(fits := list(fits))
    return [path for path, fit in zip(paths, fits, strict=True) if fit == best]


def locate(text: str, bases: Sequence[Path]) -> Path | None:
    """What a path written on another computer means here: itself if it exists, or else its longest tail that does."""
    written = PureWindowsPath(text.strip().strip("\"'"))
    parts = [part for part in written.parts[bool(written.anchor) :] if part != ".."]
    inside = [] if written.anchor else [bases[0].joinpath(*parts)]  # Roboflow writes ../train for ./train
    exact = [base / written.as_posix() for base in bases]
    tails = (base.joinpath(*parts[start:]) for start in range(len(parts)) for base in bases)
    found = next((path for places in (inside, exact, tails) for path in places if os.path.exists(path)), None)  # noqa: PTH110
    return found and Path(os.path.normpath(found))

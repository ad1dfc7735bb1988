"""The files of a data set, and what their folders' names say about splits."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from ...system.files import find_files
from ..images import SUFFIXES

SPLITS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
SPLITS |= {name: name for name in ("train", "val", "test", "trainval", "unsplit")}
# These say what kind of file a folder holds, and not which images.
KINDS = {"images", "image", "imgs", "img", "jpegimages", "labels", "label", "annotations", "annotation", "ann"}
FILLERS = KINDS | {"data", "dataset", "set", "split", "obj", "instances", "coco"}


def plain(name: str) -> str:
    """For comparing names. macOS writes accents in a form of its own, and Windows does not mind the case."""
    return normalize("NFC", name).casefold()


def stem_and_suffix(name: str) -> tuple[str, str]:
    """A file's name without an image's suffix, and that suffix if it has one."""
    stem, suffix = os.path.splitext(normalize("NFC", name))  # noqa: PTH122
    return (stem, suffix.lower()) if suffix.lower() in SUFFIXES else (stem + suffix, "")


def split_in(name: str) -> str | None:
    """The split that a name mentions, as train2017 and my_val_boxes do."""
    return next((SPLITS[word] for word in _words(name) if word in SPLITS), None)


def is_split(name: str) -> bool:
    """Whether a name is a split's and no more, as train2017 and labels_val are, and test_tube is not."""
    words = [word for word in _words(name) if word not in FILLERS]
    return len(words) == 1 and words[0] in SPLITS


def splits_among(names: Iterable[str], alone: bool) -> dict[str, str]:
    """The names of some folders or files that stand for splits. One may count `alone`, if it is a split's only."""
    mentioned = {name: split for name in names if (split := split_in(name))}
    if len(set(mentioned.values())) > 1 or (alone and any(map(is_split, mentioned))):
        return mentioned
    return {}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


class Place:
    """The files in a folder and below it, and any others that the user's own files point to."""

    def __init__(
        self, root: Path, others: Iterable[Path] = (), only: Path | None = None, without: Sequence[str] = ()
    ) -> None:
        """`without` names folders in the root that hold neither images to detect in nor their labels."""
        self.root = root
        self._real_root = root.resolve()
        self.only = only  # the one label file that the user named
        self.files = [path for path in _not_ours(find_files(root)) if path.parts[len(root.parts)] not in without]
        self.add(others)

    def add(self, files: Iterable[Path]) -> None:
        self.files = list(dict.fromkeys([*self.files, *files]))
        self._by_suffix = defaultdict(list)
        for path in self.files:
            self._by_suffix[path.suffix.lower()].append(path)
        self.images = sorted(self.ending(*SUFFIXES), key=str)
        self._folders: dict[tuple[str, ...], tuple[tuple[str, ...], str | None]] = {}
        self._split_folders = self._find_split_folders()
        self.image_splits = set(filter(None, map(self.split_of, self.images)))

    def own(self, path: Path) -> Path:
        """A path as the place's own files spell it, if it leads into the place by another way."""
        if path.is_relative_to(self.root) and path.is_absolute() == self.root.is_absolute() and ".." not in path.parts:
            return path
        real = path.resolve()
        if not real.is_relative_to(self._real_root):
            return path
        return self.root / real.relative_to(self._real_root)

    def ending(self, *suffixes: str) -> list[Path]:
        return [path for suffix in suffixes for path in self._by_suffix[suffix]]

    def main_files(self, *suffixes: str) -> list[Path]:
        """Files that speak for many images. If the user named one, no other counts."""
        if self.only:
            return [self.only] if self.only.suffix.lower() in suffixes else []
        return self.ending(*suffixes)

    def split_of(self, path: Path) -> str | None:
        """By the folders between the root and the file; the innermost counts."""
        return self._about(path)[1]

    def folder_names(self, path: Path) -> tuple[str, ...]:
        """The names of the file's folders that tell its images from others: not those of splits, or of KINDS."""
        return self._about(path)[0]

    def _about(self, path: Path) -> tuple[tuple[str, ...], str | None]:
        folder = path.parts[:-1]  # many times quicker to get than its parent
        if folder not in self._folders:
            parts = self._parts(path.parent)
            splits = [self._split_folders.get(parts[: depth + 1]) for depth in range(len(parts))]
            names = [plain(name) for name, split in zip(parts, splits, strict=True) if not split]
            innermost = next(filter(None, reversed(splits)), None)
            self._folders[folder] = tuple(name for name in names if name not in KINDS), innermost
        return self._folders[folder]

    def _parts(self, folder: Path) -> tuple[str, ...]:
        return tuple(name for name in Path(os.path.relpath(folder, self.root)).parts if name != "..")

    def _find_split_folders(self) -> Mapping[tuple[str, ...], str]:
        """A folder named train is a split beside val, or on its own. Beside bus and car, it is a class."""
        children = defaultdict(set)
        for folder in {path.parent for path in self.files}:
            parts = self._parts(folder)
            for depth, name in enumerate(parts):
                children[parts[:depth]].add(name)
        with_images = {self._parts(folder) for folder in {image.parent for image in self.images}}
        with_images = {parts[: depth + 1] for parts in with_images for depth in range(len(parts))}

        found: dict[tuple[str, ...], str] = {}
        for parent, names in children.items():
            others = [name for name in names if not split_in(name) and plain(name) not in KINDS]
            alone = not any((*parent, name) in with_images for name in others)
            found |= {(*parent, name): split for name, split in splits_among(names, alone).items()}
        return found


def _not_ours(files: list[Path]) -> list[Path]:
    """Without a run's plot and boxed images, which a user may have had written into the data's folder."""
    runs = {path.parent for path in files if path.name == "last.safetensors"}
    files = [path for path in files if not (path.name == "curves.png" and path.parent in runs)]
    return [path for path in files if not path.name.endswith(".boxed.jpg")]


def locate(text: str, home: Path, bases: Sequence[Path]) -> Path | None:
    """What a path in a settings file means here: itself, from one of the bases; or else a tail of it, in `home`.

    Such paths were often written on another computer. A tail keeps the split that the whole path names.
    """
    written = PureWindowsPath(text.strip().strip("\"'"))
    parts = [part for part in written.parts[bool(written.anchor) :] if part != ".."]
    last_start = max((number for number, part in enumerate(parts) if is_split(part)), default=len(parts) - 1)
    exact = [base / written.as_posix() for base in bases]
    tails = [home.joinpath(*parts[start:]) for start in range(last_start + 1)]
    found = next(filter(os.path.exists, [*exact, *tails]), None)
    return Path(os.path.normpath(found)) if found else None

"""Write a data set in another format, to a new folder."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..system.files import atomically, write_text
from .check import Checked, check_dataset, count_classes
from .coco_json import json_text
from .csv_labels import csv_text
from .dataset import Dataset, Sample
from .images import is_plain, read_picture, write_image
from .places import SPLITS
from .reading import Where
from .twins import split_dataset
from .voc import xml_text
from .yolo_txt import txt_text, yaml_text

FORMATS = ("voc", "yolo", "coco", "csv", "darknet")
Parts = dict[str, Dataset]  # by split; a data set that has none is one part named ""


def convert(
    path: Where,
    out: Where,
    to: str,
    rename: Mapping[str, str] | None = None,
    split: Sequence[float] | None = None,
    seed: int = 0,
    finish: Callable[[Path, Parts], None] | None = None,
) -> list[str]:
    """Returns a line for each thing that was left out or could not be carried over. `out` appears whole or not at all.

    `rename` maps class names to new ones; several may get the same. `split` is shares for new train, val and test.
    """
    out = Path(out).expanduser()
    if to not in FORMATS:
        raise InputError(f"the formats are {', '.join(FORMATS)}, not {to!r}")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists already; name a new folder")
    checked = check_dataset(path)
    if refused := checked.report.refused:
        raise InputError(refused[0] + (f" (and {len(refused) - 1} more: run data check)" if refused[1:] else ""))
    if not checked.dataset.samples:
        raise InputError(f"{path}: no usable labelled image")

    notes = [f"Left out: {problem}" for problem in checked.report.left_out]
    if to == "darknet" and not split and not {"train", "val"} <= checked.parts.keys():
        split = (90, 10)
        notes.append(
            "Darknet needs a list to train on and one to validate on, so the images were split anew, 90 to 10."
        )
    parts = split_dataset(checked.dataset, split, seed) if split else _own_parts(checked, to, notes)
    parts = {name: part.renamed(rename or {}) for name, part in parts.items()}
    if lost := sorted(checked.report.unread) + _not_held(checked, parts, to):
        notes.append(f"Not carried over to {to}: {', '.join(lost)}.")

    with atomically(out.resolve()) as root:
        _write(root, parts, to)
        if finish:
            finish(root, parts)
        if out.exists():
            out.resolve().rmdir()
    return notes


def _own_parts(checked: Checked, to: str, notes: list[str]) -> Parts:
    parts = {name: part for name, part in checked.parts.items() if part.samples}
    for name in [] if to == "voc" else list(parts):
        others = {sample for other, part in parts.items() if other != name for sample in part}
        if name not in SPLITS.values() or (name == "trainval" and set(parts[name]) <= others):
            notes.append(f"Not carried over to {to}: the split {name}; its images are.")
            del parts[name]
    listed = {sample for part in parts.values() for sample in part}
    if rest := tuple(sample for sample in checked.dataset if sample not in listed):
        parts["unsplit" if parts else ""] = replace(checked.dataset, samples=rest)
    return parts


def _not_held(checked: Checked, parts: Parts, to: str) -> list[str]:
    difficult, lost = sum(int(sample.truth.difficult.sum()) for sample in checked.dataset), []
    if difficult and to in ("yolo", "darknet"):
        lost.append(f"difficult or iscrowd ({difficult} such boxes become ordinary ones)")
    if to in ("voc", "csv"):
        classes, counts = next(iter(parts.values())).classes, [count_classes(part) for part in parts.values()]
        lost += [f"the class {name}, which has no box" for name in classes if not any(each[name] for each in counts)]
        lost += ["the order of the classes"] * (list(classes) != sorted(classes))
    return lost


def _write(root: Path, parts: Parts, to: str) -> None:
    stems = _stems(parts, to)
    for split, part in parts.items():
        folder = root / ("JPEGImages" if to == "voc" else f"images/{split}")
        folder.mkdir(parents=True, exist_ok=True)
        copies = [(_copy(sample, folder / stems[sample.path], to), sample) for sample in part]
        paths = [(copy.relative_to(root).as_posix(), sample) for copy, sample in copies]
        match to:
            case "voc":
                for copy, sample in copies:
                    text = xml_text(sample.size, sample.truth, part.classes, copy.name)
                    write_text(root / "Annotations" / f"{copy.stem}.xml", text)
                if split:
                    write_text(root / f"ImageSets/Main/{split}.txt", "".join(f"{copy.stem}\n" for copy, _ in copies))
            case "coco":
                text = json_text([(copy.name, sample) for copy, sample in copies], part.classes)
                write_text(root / "annotations" / f"instances_{split or 'all'}.json", text)
            case "csv":
                write_text(root / f"{split or 'labels'}.csv", csv_text(paths, part.classes))
            case _:
                for copy, sample in copies:
                    write_text(root / "labels" / split / f"{copy.stem}.txt", txt_text(sample.size, sample.truth))
        if to == "darknet":
            write_text(root / f"{split}.txt", "".join(f"{path}\n" for path, _ in paths))
    if to == "yolo":
        write_text(root / "classes.txt", "".join(f"{name}\n" for name in part.classes))
        if split:
            write_text(root / "data.yaml", yaml_text(list(parts), part.classes))


def _stems(parts: Parts, to: str) -> dict[Path, str]:
    """A different stem for each image, even where case does not count."""
    stems: dict[Path, str] = {}
    taken = {"classes": 1, "labels": 1, "names": 1, "obj": 1}  # which would pass for lists of classes
    for path in dict.fromkeys(sample.path for part in parts.values() for sample in part):
        stem = re.sub(r"[\x00-\x1f\\]", "_", path.stem).strip()
        if to == "darknet":  # it finds a label file by replacing each of these, wherever in the path they stand
            stem = stem.replace(".", "_").replace("raw", "Raw").replace("JPEGImages", "pictures")
        name = stem
        while name.casefold() in taken:
            taken[stem.casefold()] += 1
            name = f"{stem}-{taken[stem.casefold()]}"
        stems[path], taken[name.casefold()] = name, 1
    return stems


def _copy(sample: Sample, without_suffix: Path, to: str) -> Path:
    """The file as it is; but for Darknet, which knows few formats and no EXIF, perhaps upright as a PNG."""
    suffix = sample.path.suffix.lower()
    if to == "darknet" and not is_plain(sample.path):
        write_image(copy := Path(f"{without_suffix}.png"), read_picture(sample.path))
        return copy
    return shutil.copyfile(sample.path, Path(f"{without_suffix}{suffix.replace('jpeg', 'jpg')}"))

"""Write a data set in another format, to a new folder."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..system.files import check_is_new, new_folder
from .check import Checked, check_dataset, count_classes, untrained_classes
from .dataset import Dataset
from .formats.labels import Labels, Parts
from .formats.places import SPLITS
from .locations import Where
from .provenance import MARK
from .writing import write_dataset, writer_for


def convert(
    path: Where,
    out: Where,
    to: str,
    rename: Mapping[str, str] | None = None,
    split: Sequence[float] | None = None,
    seed: int = 0,
    finish: Callable[[Path, Parts], None] | None = None,
    format: str | None = None,
) -> list[str]:
    """Returns a line for each thing that was left out or could not be carried over. `out` appears whole or not at all.

    `rename` maps class names to new ones; several may get the same. `split` is percentages for new train, val and test.
    """
    out = Path(out).expanduser()
    writer = writer_for(to)
    check_is_new(out)
    checked = check_dataset(path, format)
    refused = checked.report.refused
    if refused:
        raise InputError(refused[0] + (f" (and {len(refused) - 1} more: run data check)" if refused[1:] else ""))
    if not checked.dataset.samples:
        raise InputError(f"{path}: no usable labelled image")

    notes = [f"Left out: {problem}" for problem in checked.report.left_out] + checked.report.warnings
    if to == "darknet" and not split and not {"train", "val"} <= checked.parts.keys():
        split = (90, 10)
        notes.append(
            "Darknet needs a list to train on and one to validate on, so the images were split anew, 90 to 10."
        )
    parts = checked.dataset.split_randomly(split, seed) if split else _own_parts(checked, to, notes)
    parts = {name: part.renamed(rename or {}) for name, part in parts.items()}
    lost = sorted(checked.report.unread) + _not_held(checked, parts, writer)
    if lost:
        notes.append(f"Not carried over to {to}: {', '.join(lost)}.")
    if "train" in parts:
        notes += [f"Warning: {line}." for line in untrained_classes(parts["train"])]

    with new_folder(out) as root:
        write_dataset(root, parts, to)
        if (checked.root / MARK).exists():
            shutil.copyfile(checked.root / MARK, root / MARK)
        if finish:
            finish(root, parts)
    return notes


def _own_parts(checked: Checked, to: str, notes: list[str]) -> dict[str, Dataset]:
    parts = {name: part for name, part in checked.parts.items() if part.samples}
    for name in [] if to == "voc" else list(parts):
        others = {sample for other, part in parts.items() if other != name for sample in part}
        if name not in SPLITS.values() or (name == "trainval" and set(parts[name]) <= others):
            notes.append(f"Not carried over to {to}: the split {name}; its images are.")
            del parts[name]
    listed = {sample for part in parts.values() for sample in part}
    rest = tuple(sample for sample in checked.dataset if sample not in listed)
    if rest:
        parts["unsplit" if parts else ""] = replace(checked.dataset, samples=rest)
    return parts


def _not_held(checked: Checked, parts: Parts, writer: type[Labels]) -> list[str]:
    lost = []
    difficult = sum(int(sample.truth.difficult.sum()) for sample in checked.dataset)
    if difficult and not writer.holds_difficult:
        lost.append(f"difficult or iscrowd ({difficult} such boxes become ordinary ones)")
    if not writer.lists_classes:
        classes = next(iter(parts.values())).classes
        counts = [count_classes(part) for part in parts.values()]
        lost += [f"the class {name}, which has no box" for name in classes if not any(each[name] for each in counts)]
        if list(classes) != sorted(classes):
            lost.append("the order of the classes")
    return lost

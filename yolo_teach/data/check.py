"""Look through a whole data set, and say what is wrong with it before any training does."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..boxes import Size, xyxy_to_cxcywh
from ..grid import Grid
from .dataset import Dataset
from .labels import Report
from .reading import Where, open_labels
from .twins import Glance, find_twins, glance


@dataclass(frozen=True, repr=False)
class Checked:
    format: str
    dataset: Dataset  # all that can be used, of every split
    parts: dict[str, Dataset]
    report: Report

    @property
    def problems(self) -> list[str]:
        return [*self.report.refused, *self.report.left_out, *self.report.remarks]

    def __repr__(self) -> str:
        columns = {"all": self.dataset, **self.parts}
        counts = [
            {"images": len(each)} | {f"  {c}": n for c, n in count_classes(each).items()} for each in columns.values()
        ]
        width = max(map(len, counts[0]))
        rows: list[tuple[str, list[Any]]] = [
            ("", list(columns)),
            *((name, [each[name] for each in counts]) for name in counts[0]),
        ]
        table = [f"{name:<{width}}" + "".join(f" {cell:>9}" for cell in cells) for name, cells in rows]
        return "\n".join([f"{self.format}: {self.dataset}", *table, f"{len(self.problems)} problems"])


def check_dataset(path: Where) -> Checked:
    """Unlike `read_dataset`, this decodes every image, and goes on past a label that it cannot understand."""
    labels, report = open_labels(path), Report(strict=False)
    glances: dict[Path, Glance] = {}

    def measure(image: Path) -> Size:
        return glances.setdefault(image, glance(image)).size

    dataset = labels.read(None, report, measure)
    members = {split: set(labels.images(split)) for split in labels.splits}
    parts = {
        split: replace(dataset, samples=tuple(each for each in dataset if each.path in paths), split=split)
        for split, paths in members.items()
    }

    def splits_of(image: Path) -> list[str]:
        return [split for split, paths in members.items() if image in paths and split != "trainval"]

    for sample in dataset:
        if len(splits := [each for each in splits_of(sample.path) if each in ("train", "val", "test")]) > 1:
            report.remarks.append(f"{sample.path}: a duplicate across splits, listed in {' and '.join(splits)}")
    for group in find_twins([glances[sample.path] for sample in dataset]):
        paths = [dataset[number].path for number in group]
        splits = sorted({split for each in paths for split in splits_of(each)})
        leak = f", across the splits {' and '.join(splits)}" if len(splits) > 1 else ""
        report.remarks.append(f"{paths[0]}: a duplicate of {', '.join(map(str, paths[1:]))}{leak}")
    return Checked(labels.format, dataset, parts, report)


def count_classes(dataset: Dataset) -> dict[str, int]:
    counts = Counter(label for sample in dataset for label in sample.truth.labels.tolist())
    return {name: counts[label] for label, name in enumerate(dataset.classes)}


def lost_to_grid(dataset: Dataset, S: int) -> int:
    """How many boxes an S×S grid cannot hold, because another of that image has their cell."""
    image, unit_boxes = dataset.unit_boxes()
    column, row = Grid(S).cell_of(xyxy_to_cxcywh(unit_boxes)[:, :2]).T
    return len(image) - len(((image * S + row) * S + column).unique())

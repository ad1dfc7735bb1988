"""Look through a whole data set, and say what is wrong with it before any training does."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ..boxes import Size, xyxy_to_cxcywh
from ..grid import Grid
from .dataset import Dataset
from .duplicates import Signature, find_duplicates, signature
from .formats.labels import Report
from .locations import Where
from .provenance import labelled_by
from .reading import open_labels


@dataclass(frozen=True, repr=False)
class Checked:
    format: str
    dataset: Dataset  # all that can be used, of every split
    parts: dict[str, Dataset]
    report: Report
    root: Path

    @property
    def problems(self) -> list[str]:
        return [*self.report.refused, *self.report.left_out, *self.report.warnings, *self.report.remarks]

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


def check_dataset(path: Where, format: str | None = None) -> Checked:
    """Unlike `read_dataset`, this decodes every image, and goes on past a label that it cannot understand."""
    labels = open_labels(path, format)
    report = Report(strict=False, warnings=labelled_by(labels.place.root))
    signatures: dict[Path, Signature] = {}

    def measure(image: Path) -> Size:
        signatures[image] = signature(image)
        return signatures[image].size

    dataset = labels.read(None, report, measure)
    parts = {}
    for split in labels.splits:
        members = set(labels.images(split))
        parts[split] = replace(dataset, samples=tuple(each for each in dataset if each.path in members), split=split)
    report.remarks += _problems_of_splits(dataset, parts, [signatures[sample.path] for sample in dataset])
    report.remarks += untrained_classes(parts.get("train") or parts.get("trainval") or dataset)
    report.remarks += _similar_classes(dataset.classes)
    return Checked(labels.format, dataset, parts, report, labels.place.root)


def untrained_classes(training: Dataset) -> list[str]:
    """A line for each class that training would never see. Difficult objects are not trained on."""
    seen = {label for sample in training for label in sample.truth.labels[~sample.truth.difficult].tolist()}
    unseen = [name for label, name in enumerate(training.classes) if label not in seen]
    return [f"the class {name} has no training example, so it cannot be learned" for name in unseen]


def _similar_classes(classes: tuple[str, ...]) -> list[str]:
    spellings = defaultdict(list)
    for name in classes:
        spellings[normalize("NFKC", name).casefold().strip(". ")].append(name)
    similar = [" and ".join(names) for names in spellings.values() if len(names) > 1]
    return [f"{names} count as different classes; to merge them, run data convert --rename" for names in similar]


def _problems_of_splits(dataset: Dataset, parts: dict[str, Dataset], signatures: list[Signature]) -> list[str]:
    """Images that are in no split or in two, and duplicates."""
    splits_of = defaultdict(list)
    for split, part in parts.items():
        for sample in part:
            splits_of[sample.path].append(split)

    problems = []
    for sample in dataset:
        separate = [split for split in splits_of[sample.path] if split in ("train", "val", "test")]
        if len(separate) > 1:
            problems.append(f"{sample.path}: a duplicate across splits, listed in {' and '.join(separate)}")
        if parts and not splits_of[sample.path]:
            problems.append(f"{sample.path}: it is in no split, so neither train nor eval uses it")
    for group in find_duplicates(signatures):
        first, *others = (dataset[number].path for number in group)
        splits = sorted({split for each in (first, *others) for split in splits_of[each]} - {"trainval"})
        leak = f", across the splits {' and '.join(splits)}" if len(splits) > 1 else ""
        problems.append(f"{first}: a duplicate of {', '.join(map(str, others))}{leak}")
    return problems


def count_classes(dataset: Dataset) -> dict[str, int]:
    counts = Counter(label for sample in dataset for label in sample.truth.labels.tolist())
    return {name: counts[label] for label, name in enumerate(dataset.classes)}


def lost_to_grid(dataset: Dataset, S: int) -> int:
    """How many boxes an S×S grid cannot hold, because another of that image has their cell."""
    image, unit_boxes = dataset.unit_boxes()
    column, row = Grid(S).cell_of(xyxy_to_cxcywh(unit_boxes)[:, :2]).T
    return len(image) - len(((image * S + row) * S + column).unique())

"""Every label format, and which of them a data set has. A new one needs its own file, and a place in FORMATS."""

from pathlib import Path

import torch

from ...errors import InputError
from ..dataset import Dataset
from .coco import CocoLabels
from .csv import CsvLabels
from .cvat import CvatLabels
from .labelme import LabelMeLabels
from .labels import Labels, Report
from .people_art import PeopleArtLabels
from .places import Place
from .voc import VocLabels
from .yolo import DarknetLabels, YoloLabels

FORMATS: tuple[type[Labels], ...] = (
    PeopleArtLabels,
    CsvLabels,
    YoloLabels,
    CocoLabels,
    VocLabels,
    CvatLabels,
    LabelMeLabels,
    DarknetLabels,
)
READERS = {each.key: each for each in FORMATS if each.reads}
WRITERS = {each.key: each for each in FORMATS if each.writes}
SAME_BOX = 1.5  # pixels. Formats differ in rounding, and in whether they count from 0 or 1.


def find_labels(place: Place, format: str | None = None) -> Labels | None:
    """The labels in that format, or in the only one there. Of several, none is chosen unless they agree."""
    if format is not None:
        if format not in READERS:
            raise InputError(f"the formats are {', '.join(READERS)}, not {format!r}")
        return READERS[format].find(place)
    found = [labels for reader in READERS.values() if (labels := reader.find(place))]
    if not found:
        return None
    chosen = _choose(found, place) if len(found) > 1 else found[0]
    used = set(chosen.files)
    for other in found:
        unused = [path for path in other.files if path not in used]
        if unused:
            more = f" and {len(unused) - 1} more" if unused[1:] else ""
            chosen.unused.append(f"{unused[0]}{more}: not used, since the labels are read as {chosen.format}")
    return chosen


def _choose(found: list[Labels], place: Place) -> Labels:
    official = [labels for labels in found if labels.is_official_layout]
    if official:
        return official[0]
    found = [labels for labels in found if not labels.are_predictions] or found
    if len(found) == 1:
        return found[0]
    readings = [(labels, _objects(labels.read(None, Report(strict=False)))) for labels in found]
    (first, objects), *others = [each for each in readings if each[1]] or readings[:1]
    for other, other_objects in others:
        images = sorted({*objects, *other_objects})
        differing = [image for image in images if not _agree(objects.get(image, []), other_objects.get(image, []))]
        if differing:
            raise InputError(
                f"{place.root} has labels as {first.format} ({first.files[0]}) and as {other.format} "
                f"({other.files[0]}), and they differ on {differing[0].name}. Choose with --format {first.key} or "
                f"--format {other.key} (in Python, format=...), or move one of them away"
            )
    return first


def _objects(dataset: Dataset) -> dict[Path, list[tuple[str, list[float]]]]:
    """Each image's class names and boxes, if it has any."""
    labelled = dataset.where(lambda sample: len(sample.truth) > 0)
    return {each.path: [(dataset.classes[label], box) for box, label, _ in each.truth.rows()] for each in labelled}


def _agree(objects: list[tuple[str, list[float]]], others: list[tuple[str, list[float]]]) -> bool:
    if len(objects) != len(others):
        return False
    boxes, other_boxes = (torch.tensor([box for _, box in each]) for each in (objects, others))
    distances = torch.cdist(boxes, other_boxes, p=torch.inf)
    same_class = torch.tensor([[name == other for other, _ in others] for name, _ in objects])
    same = same_class & (distances <= SAME_BOX)
    return bool(same.any(dim=0).all() and same.any(dim=1).all())

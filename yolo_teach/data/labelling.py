"""Labels in the making. Each change is saved at once, in the user's data folder; the images are never touched."""

import json
import math
import os
import re
import secrets
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from platformdirs import user_data_path

from ..boxes import Detections, Size, Truth, iou
from ..errors import InputError
from ..system.files import atomically, file_digest, lock_for, new_folder
from .dataset import Dataset, Sample
from .formats.labels import Report, to_name
from .formats.places import Place
from .images import image_size
from .provenance import ACCEPTED, MARK, mark_as_model_labelled
from .reading import labels_in
from .writing import write_dataset

MAX_IMAGES = 20_000
MAX_BOXES = 2000  # in one image


@dataclass(frozen=True)
class Box:
    name: str
    corners: list[float]
    suggested: bool = False  # by a model, and not yet accepted
    by_model: bool = False  # it lies where a model put it
    imported: bool = False  # from the folder's own labels
    difficult: bool = False


@dataclass(frozen=True)
class Page:
    """One image's labels."""

    boxes: list[Box] = field(default_factory=list)
    is_empty: bool = False  # a person has said that it shows no object

    @property
    def is_labelled(self) -> bool:
        """With a suggestion still open it is not: that object would count as background."""
        return bool(self.boxes or self.is_empty) and not any(box.suggested for box in self.boxes)

    @classmethod
    def from_json(cls, content: dict[str, Any], size: Size) -> Self:
        """Checked, since it comes from a browser."""
        if len(content["boxes"]) > MAX_BOXES:
            raise InputError(f"an image may have {MAX_BOXES} boxes")
        boxes = []
        for each in content["boxes"]:
            name = to_name(str(each["name"]))[:100]
            corners = [min(max(float(x), 0), limit) for x, limit in zip(each["corners"], size * 2, strict=True)]
            x1, y1, x2, y2 = corners
            if not (name and all(map(math.isfinite, corners)) and x1 < x2 and y1 < y2):
                raise InputError("a box needs a class and an area")
            flags = {key: bool(each.get(key)) for key in ("suggested", "by_model", "imported", "difficult")}
            boxes.append(Box(name, corners, **flags))
        return cls(boxes, bool(content.get("is_empty")) and not boxes)


def labelling_home() -> Path:
    return Path(os.environ.get("YOLO_TEACH_LABELS") or user_data_path("yolo_teach", appauthor=False) / "labelling")


class Project:
    """A list of images, and a file of labels for each.

    A file is named for its image's content. So work follows an image that is renamed, and never lands on another
    that took its name.
    """

    def __init__(self, key: str) -> None:
        if not (isinstance(key, str) and re.fullmatch(r"[0-9a-f]{32}", key)):
            raise InputError("these labels are no longer there; reload the page")
        self.key = key
        self.store = labelling_home() / key
        index = _read(self.store / "index.json") or {}
        self.folder = Path(index["folder"]) if index.get("folder") else None  # None for uploads
        self.images: dict[str, str] = index.get("images", {})  # each path from the folder on, and its content's hash
        self.splits: dict[str, str] = index.get("splits", {})
        self.classes: list[str] = index.get("classes", [])  # in the order of the folder's own labels

    @classmethod
    def of_folder(cls, folder: Path) -> tuple[Self, list[str]]:
        """The work on those images so far, or else the folder's own labels; and a line for each thing left out."""
        folder = folder.resolve()
        images = Place(folder).images
        if not 0 < len(images) <= MAX_IMAGES:
            raise InputError(f"{folder} has {len(images)} images; it must have from 1 to {MAX_IMAGES:,}")
        digests = {image.relative_to(folder).as_posix(): file_digest(image)[:24] for image in images}
        project = cls._earlier(folder, set(digests.values())) or cls(secrets.token_hex(16))
        project.folder = folder
        project.images = digests
        try:
            problems = project._take_labels(folder)
        except InputError as error:
            problems = [f"the folder's own labels: {error}"]
        project._save_index()
        return project, problems

    @classmethod
    def _earlier(cls, folder: Path, digests: set[str]) -> Self | None:
        """This folder's project; or that of one which has gone and had these images, since it was renamed."""
        projects = [cls(index.parent.name) for index in labelling_home().glob("*/index.json")]
        own = [each for each in projects if each.folder == folder]
        gone = [each for each in projects if each.folder and not each.folder.exists()]
        moved = [each for each in gone if 2 * len(digests & set(each.images.values())) > len(each.images)]
        return next(iter(own or moved), None)

    def upload(self, file: Path) -> None:
        """Keep a copy of an image. The same file again changes nothing."""
        image_size(file)  # which refuses what is no image
        with lock_for(self.store / "index.json"):
            self.images = Project(self.key).images
            if len(self.images) >= MAX_IMAGES:
                raise InputError(f"the limit is {MAX_IMAGES:,} images")
            digest = file_digest(file)[:24]
            name = f"{digest[:8]}/{file.name}"
            if digest not in self.images.values():
                with atomically(self.store / "images" / name) as partial:
                    shutil.copyfile(file, partial)
                self.images[name] = digest
                self._save_index()

    def path(self, name: str) -> Path:
        if name not in self.images:
            raise InputError("that image is no longer in the list; reload the page")
        return (self.folder or self.store / "images") / name

    def page(self, name: str) -> Page:
        content = _read(self._page_file(name)) or _read(self._imported_file(name)) or asdict(Page())
        return Page([Box(**each) for each in content["boxes"]], content["is_empty"])

    def save(self, name: str, page: Page) -> None:
        _write(self._page_file(name), {"image": name, **asdict(page)})

    def suggest(self, name: str, detections: Detections) -> None:
        """In place of earlier ones that a model made here. One that covers another box is left out."""
        page = self.page(name)
        boxes = [box for box in page.boxes if box.imported or not box.suggested]
        accepted = torch.tensor([box.corners for box in boxes]).view(-1, 4)
        for corners, class_name in zip(detections.boxes, detections.names, strict=True):
            if not (iou(corners, accepted) > 0.5).any():
                boxes.append(Box(class_name, corners.tolist(), suggested=True, by_model=True))
        self.save(name, Page(boxes[:MAX_BOXES], page.is_empty and not boxes))

    def export(self, out: Path, to: str) -> int:
        """Write the labelled images as a data set, and return how many there are."""
        pages = {name: self.page(name) for name in self.images}
        pages = {name: page for name, page in pages.items() if page.is_labelled}
        boxes = [box for page in pages.values() for box in page.boxes]
        if not boxes:
            raise InputError("no image is labelled yet: draw a box, or accept the suggestions")
        classes = tuple(dict.fromkeys([*self.classes, *sorted({box.name for box in boxes})]))
        samples: dict[str, list[Sample]] = {}
        for name, page in pages.items():
            split = self.splits.get(name, "train") if self.splits else ""
            samples.setdefault(split, []).append(_sample(self.path(name), page, classes))
        with new_folder(out) as root:
            write_dataset(root, {split: Dataset(tuple(each), classes) for split, each in samples.items()}, to)
            by_model = sum(box.by_model for box in boxes)
            if by_model:
                mark_as_model_labelled(root, f"A model drew {by_model} of the {len(boxes)} boxes. {ACCEPTED}")
        return len(pages)

    def delete(self) -> None:
        """The labels and any uploaded copies; never a folder's own files."""
        shutil.rmtree(self.store, ignore_errors=True)

    def _take_labels(self, folder: Path) -> list[str]:
        """As they are now. They show on the images that have no work of the user's."""
        shutil.rmtree(self.store / "imported", ignore_errors=True)
        labels = labels_in(folder)
        if labels is None:
            return []
        report = Report(strict=False)
        names = {folder / name: name for name in self.images}
        dataset = labels.read(None, report).where(lambda sample: sample.path in names)
        self.classes = list(labels.classes)
        self.splits = {}
        for split in {"train", "val", "test"} & set(labels.splits):
            self.splits |= {names[image]: split for image in labels.images(split) if image in names}

        by_model = (folder / MARK).exists()
        unchecked = by_model and ACCEPTED not in (folder / MARK).read_text(encoding="utf-8", errors="replace")
        for sample in dataset:
            rows = sample.truth.rows()
            boxes = [Box(dataset.classes[k], box, unchecked, by_model, True, difficult) for box, k, difficult in rows]
            is_empty = not (boxes or unchecked or report.refused) and labels.has_file_for(sample.path)
            _write(self._imported_file(names[sample.path]), asdict(Page(boxes, is_empty)))
        return [*report.refused, *report.left_out]

    def _page_file(self, name: str) -> Path:
        self.path(name)  # which refuses a name that is not in the list
        return self.store / "labels" / f"{self.images[name]}.json"

    def _imported_file(self, name: str) -> Path:
        return self.store / "imported" / f"{self.images[name]}.json"

    def _save_index(self) -> None:
        index = {"format": 1, "folder": self.folder and str(self.folder), "images": self.images}
        _write(self.store / "index.json", index | {"splits": self.splits, "classes": self.classes})


def _sample(path: Path, page: Page, classes: tuple[str, ...]) -> Sample:
    corners = torch.tensor([box.corners for box in page.boxes], dtype=torch.float32).view(-1, 4)
    labels = torch.tensor([classes.index(box.name) for box in page.boxes], dtype=torch.long)
    difficult = torch.tensor([box.difficult for box in page.boxes], dtype=torch.bool)
    return Sample(path, image_size(path), Truth(corners, labels, difficult))


def _read(path: Path) -> dict[str, Any] | None:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None


def _write(path: Path, content: dict[str, Any]) -> None:
    with atomically(path) as partial:
        partial.write_text(json.dumps(content), encoding="utf-8")

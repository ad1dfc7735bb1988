"""What VOC, YOLO and LabelMe share: each image has a label file of its own stem."""

from collections.abc import Iterator
from pathlib import Path

from .labels import Entry, Labels, Report
from .pairing import beside, pair
from .places import Place


class FilePerImage(Labels):
    def __init__(self, place: Place, files: list[Path], listed: dict[str, list[Path]] | None = None) -> None:
        """`listed` has each split's images, if a file lists them. Otherwise the folders' names tell."""
        super().__init__(place, files)
        self.pairs = pair(place, [beside(place, path) for path in files])
        self.label_file = {image: wanted.label_file for wanted, image in self.pairs.images.items()}
        self.all_images = place.images
        self.members = listed or {}
        if not self.members:
            for image in place.images:
                split = place.split_of(image)
                if split:
                    self.members.setdefault(split, []).append(image)
        self.splits = sorted(self.members)
        self.missing: list[tuple[str, str]] = []  # a split, and a line on something that it lists in vain

    def read_file(self, image: Path, path: Path, report: Report) -> Entry | None:
        """None if the file is refused."""
        raise NotImplementedError

    def without_file(self, image: Path, report: Report) -> Entry | None:
        """What becomes of an image that has no label file."""
        report.left_out.append(f"{image}: it has no label file")
        return None

    def images(self, split: str) -> list[Path]:
        return self.members[split]

    def has_file_for(self, image: Path) -> bool:
        return image in self.label_file

    def entries(self, split: str | None, report: Report) -> Iterator[Entry]:
        self._report_unpaired(split, report)
        for image in self.members[split] if split else self.all_images:
            entry = None
            if image in self.label_file:
                entry = self.read_file(image, self.label_file[image], report)
            elif image in self.pairs.contested:
                report.left_out.append(f"{image}: it is unclear which label file is its own")
            else:
                entry = self.without_file(image, report)
            if entry:
                yield entry

    def _report_unpaired(self, split: str | None, report: Report) -> None:
        report.left_out += [line for own, line in self.missing if split in (None, own) or own not in self.splits]
        for wanted, problem in self.pairs.problems.items():
            if split is None or wanted.split in (split, None):
                report.left_out.append(f"{wanted.label_file}: {problem}")
        if split:
            in_splits = {image for images in self.members.values() for image in images}
            report.warnings += [f"{image}: it is in no split" for image in self.label_file if image not in in_splits]

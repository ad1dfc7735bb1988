"""What CSV, COCO and CVAT share: a file holds the labels of many images, and its name or folder tells their split."""

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from .labels import Entry, Labels, Report
from .pairing import Wanted, named, pair
from .places import Place, splits_among


class FileForMany(Labels):
    def __init__(self, place: Place, files: list[Path]) -> None:
        super().__init__(place, files)
        by_name = splits_among([path.stem for path in files], alone=True)
        self.split_of = {path: by_name.get(path.stem) or place.split_of(path) for path in files}
        self.splits = sorted({split for split in self.split_of.values() if split} or self.splits_inside())

    def splits_inside(self) -> set[str]:
        """If no file is a split's own, the images' folders may tell."""
        return self.place.image_splits if len(self.place.image_splits) > 1 else set()

    def rows(self, path: Path, split: str | None, report: Report) -> Iterable[tuple[str, Entry]]:
        """Each image's name as the file has it, and its entry. `split` matters only if the file holds several."""
        raise NotImplementedError

    def entries(self, split: str | None, report: Report) -> Iterable[Entry]:
        """Files may overlap, as a list of all the boxes does with its parts. They must then agree."""
        files = [path for path in self.files if self.split_of[path] == split] if split else []
        rows = [row for path in files or self.files for row in self._rows_of(path, split, report)]
        if files:
            unsplit = [path for path in self.files if not self.split_of[path]]
            report.warnings += [f"{path}: its name tells no split, so it is no part of {split}" for path in unsplit]
        pairs = pair(self.place, [wanted for wanted, _, _ in rows])

        by_file: dict[tuple[Path, Path], Entry] = {}
        for wanted, name, entry in rows:
            image = pairs.images.get(wanted) or self._outside(wanted, name)
            if image:
                known = by_file.setdefault((wanted.label_file, image), entry._replace(image=image, objects=[]))
                known.objects.extend(entry.objects)
            else:
                report.left_out.append(f"{entry.source}: {pairs.problems[wanted]}")

        entries = _merged(by_file, report)
        if split and not files and split in self.place.image_splits:
            entries = {image: entry for image, entry in entries.items() if self.place.split_of(image) == split}
        if not self.place.only:
            images = [image for image in self.place.images if split in (None, self.place.split_of(image))]
            unnamed = [image for image in images if image not in entries]
            report.warnings += [f"{image}: no label file names this image, so it is not used" for image in unnamed]
        return entries.values()

    def _rows_of(self, path: Path, split: str | None, report: Report) -> list[tuple[Wanted, str, Entry]]:
        rows = list(self.rows(path, split, report))
        corners = [corner for _, entry in rows for each in entry.objects for corner in each.box]
        if corners and 0 < max(corners) < 1.5:
            report.refuse(f"{path}: its corners look normalised, from 0 to 1; they must be in pixels")
            return []
        split = self.split_of[path] if self.split_of[path] in self.place.image_splits else None
        return [(named(self.place, path, name, split), name, entry) for name, entry in rows]

    def _outside(self, wanted: Wanted, name: str) -> Path | None:
        """An image outside the data set's folder is taken only if the file gives its very path."""
        path = Path(os.path.normpath(wanted.label_file.parent / PureWindowsPath(name).as_posix()))
        is_outside = not path.absolute().is_relative_to(os.path.abspath(self.place.root))  # noqa: PTH100
        return path if wanted.suffix and is_outside and os.path.isfile(path) else None  # noqa: PTH113


def _merged(by_file: dict[tuple[Path, Path], Entry], report: Report) -> dict[Path, Entry]:
    """One entry for each image."""
    entries: dict[Path, Entry] = {}
    first_file: dict[Path, Path] = {}
    refused = set()
    for (file, image), entry in by_file.items():
        first = first_file.setdefault(image, file)
        known = entries.setdefault(image, entry)
        if _contents(known) != _contents(entry) and (first, file) not in refused:
            refused.add((first, file))
            report.refuse(
                f"{first} and {file} label {image.name} differently. Name the file that you mean in place of "
                "the folder, or move the other away"
            )
    return entries


def _contents(entry: Entry) -> list[tuple[str, list[float]]]:
    return sorted((each.name, each.box) for each in entry.objects)

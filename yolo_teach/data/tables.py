"""What CSV and COCO share: a file holds the labels of many images, and its name or folder tells their split."""

from collections.abc import Iterable
from pathlib import Path

from .labels import Entry, Labels, Report
from .places import Place


class TableLabels(Labels):
    def __init__(self, place: Place, files: list[Path]) -> None:
        self.place, self.files = place, {path: place.split_of(path, by_name=True) for path in files}
        self.splits = sorted({split for split in self.files.values() if split})

    def rows(self, path: Path, report: Report) -> Iterable[tuple[str, Entry]]:
        """Each image's name as the file has it, and its entry."""
        raise NotImplementedError

    def entries(self, split: str | None, report: Report) -> Iterable[Entry]:
        """Files may overlap, as a list of all the boxes does with its parts: a box that several have counts once."""
        entries: dict[Path, Entry] = {}
        for path in (path for path, own in self.files.items() if split in (None, own)):
            rows = list(self.rows(path, report))
            corners = [corner for _, entry in rows for each in entry.objects for corner in each.box]
            if corners and 0 < max(corners) < 1.5:
                report.refuse(f"{path}: its corners look like shares of the image; they must be in pixels")
                continue
            for name, entry in rows:
                if len(found := self.place.named(name, path)) != 1:
                    report.left_out.append(f"{entry.source}: {len(found)} images are named {name}, instead of one")
                elif known := entries.get(found[0]):
                    boxes = {(each.name, *each.box) for each in known.objects}
                    known.objects.extend(each for each in entry.objects if (each.name, *each.box) not in boxes)
                else:
                    entries[found[0]] = entry._replace(image=found[0])
        if split is None and not self.place.only:
            unnamed = (path for path in self.place.images if path not in entries)
            report.remarks += [f"{path}: no label file names this image, so it is not used" for path in unnamed]
        return entries.values()

"""CSV files with a row for each box. Columns are found by name, and boxes are in pixels, taken as written."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from ...boxes import Size
from ...errors import InputError
from ...system.files import as_cell, read_text, write_text
from ..dataset import Sample
from .file_for_many import FileForMany
from .labels import Entry, Labelled, Parts, Report, to_name, to_number, to_size
from .places import Place

# Each column's names, the likeliest first, in lower case and with letters and digits only
COLUMNS = {
    "filename": ("filename", "file", "imagepath", "path", "imagename", "image", "imageid", "filepath", "imagefile"),
    "xmin": ("xmin", "x1", "left", "bboxx"),
    "ymin": ("ymin", "y1", "top", "bboxy"),
    "xmax": ("xmax", "x2", "right"),
    "ymax": ("ymax", "y2", "bottom"),
    "box width": ("bboxwidth", "boxwidth"),
    "box height": ("bboxheight", "boxheight"),
    "class": (
        *("classname", "labelname", "class", "label", "category", "categoryname", "name"),
        *("classes", "labels", "classid", "labelid", "categoryid"),
    ),
    "width": ("imagewidth", "width"),
    "height": ("imageheight", "height"),
    "difficult": ("difficult",),
    "score": ("score", "confidence", "conf"),
}
CORNERS = ("xmin", "ymin", "xmax", "ymax")
CORNER_AND_SIZE = ("xmin", "ymin", "box width", "box height")  # as makesense.ai writes a box


class Header(NamedTuple):
    delimiter: str
    row: int  # titles may stand above it
    titles: list[str]
    places: dict[str, int]  # of the COLUMNS that it has
    box: tuple[str, ...]  # CORNERS, or CORNER_AND_SIZE

    @property
    def unknown(self) -> list[str]:
        return [title for place, title in enumerate(self.titles) if title and place not in self.places.values()]


class CsvLabels(FileForMany):
    format = "CSV"
    key = "csv"
    writes = True
    lists_classes = False

    @classmethod
    def find(cls, place: Place) -> Self | None:
        headers = {path: _peek(path) for path in place.main_files(".csv", ".tsv")}
        with_boxes = {path: header for path, header in headers.items() if header}
        without_scores = [path for path, header in with_boxes.items() if "score" not in header.places]
        files = without_scores or list(with_boxes)
        if not files:
            return None
        labels = cls(place, files)
        labels.are_predictions = not without_scores
        labels.unused += [f"{path}: not used, since it has scores" for path in with_boxes if path not in files]
        return labels

    def rows(self, path: Path, split: str | None, report: Report) -> Iterable[tuple[str, Entry]]:
        text = read_text(path)
        header = _header(text)
        if header is None:
            raise InputError(f"{path}: no header row with the columns filename, {', '.join(CORNERS)}")
        report.unread.update(header.unknown)
        if "score" in header.places:
            report.warnings.append(f"{path}: its scores are ignored, and every row counts as a label")

        rows = list(_rows(path, text, header, report))
        if "class" not in header.places:
            _check_for_classes(path, header, [cells for _, cells in rows])
        entries: dict[str, Entry] = {}
        for source, cells in rows:
            row = {name: cells[place] for name, place in header.places.items()}
            try:
                if not row["filename"]:
                    raise ValueError("it names no image")
                objects = [_labelled(row, header, source)] if any(row[each] for each in header.box) else []
                size = _image_size(row, objects)
            except ValueError as error:
                report.refuse(f"{source}: {error}")
                continue
            entries.setdefault(row["filename"], Entry(path, source, size, [])).objects.extend(objects)
        return entries.items()

    @classmethod
    def write(cls, root: Path, parts: Parts) -> None:
        for split, part in parts.items():
            samples = [(sample.path.relative_to(root).as_posix(), sample) for sample in part]
            write_text(root / f"{split or 'labels'}.csv", csv_text(samples, part.classes))


def _peek(path: Path) -> Header | None:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _header(file.read(10_000).replace("\0", ""))  # UTF-16 too, to be refused for that


def _check_for_classes(path: Path, header: Header, rows: list[list[str]]) -> None:
    """With no class column, every box is an `object`. But a column of words under another title may be meant."""
    for title in header.unknown:
        values = {cells[header.titles.index(title)] for cells in rows}
        if any(re.search(r"[^\W\d]", value) for value in values) or re.search("cl(as)?s|label|categ", title.lower()):
            raise InputError(
                f"{path}: no column is called class. If {title:.40} holds the classes, call it that; "
                "if there is only one class, add a column that names it"
            )


def _image_size(row: dict[str, str], objects: list[Labelled]) -> Size | None:
    width = _number(row.get("width") or "0", "width")
    height = _number(row.get("height") or "0", "height")
    for _, (x1, y1, x2, y2), _, _ in objects:
        if abs(x2 - x1 - width) < 0.01 and abs(y2 - y1 - height) < 0.01:  # some tools mean the box's size
            return None
    return to_size(width, height)


def _labelled(row: dict[str, str], header: Header, source: str) -> Labelled:
    name = to_name(re.sub("^'(?=[-=+@])", "", row.get("class", "object")))  # as `as_cell` writes it
    if not name:
        raise ValueError("a box has no class")
    flag = row.get("difficult", "").lower()
    difficult = flag == "true" or (flag not in ("", "false") and to_number(flag, "difficult") != 0)
    box = [_number(row[column], column) for column in header.box]
    if header.box == CORNER_AND_SIZE:
        x, y, width, height = box
        box = [x, y, x + width, y + height]
    return Labelled(name, box, difficult, source)


def _number(text: str, field: str) -> float:
    if re.fullmatch(r"[1-9],\d{3}", text):
        raise ValueError(f"{text} may have a decimal comma or a thousands separator; save it with neither")
    return to_number(text.replace(",", "."), field)


def _rows(path: Path, text: str, header: Header, report: Report) -> Iterator[tuple[str, list[str]]]:
    """Each row that is not blank: its file and line, and a cell for each title."""
    reader = csv.reader(io.StringIO(text), delimiter=header.delimiter, skipinitialspace=True)
    needed = max(header.places[name] for name in ("filename", *header.box))
    count = len(header.titles)
    try:
        for cells in islice(reader, header.row + 1, None):
            source = f"{path}, line {reader.line_num}"
            is_header = [cell.strip("\ufeff ") for cell in cells] == header.titles  # again, where files were joined
            if is_header or not "".join(cells).strip():
                continue
            if len(cells) <= needed or "".join(cells[count:]).strip():
                report.refuse(f"{source}: it has {len(cells)} fields, and the header has {count}")
                continue
            yield source, [cell.strip() for cell in cells] + [""] * (count - len(cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def _header(text: str) -> Header | None:
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text[:10_000]), delimiter=delimiter)
        for number, titles in enumerate(islice(rows, 20)):
            plain = [re.sub(r"[\W_]", "", title.lower()) for title in titles]
            places = {}
            for column, names in COLUMNS.items():
                present = [name for name in names if name in plain]
                if present:
                    places[column] = plain.index(present[0])
            for box in (CORNERS, CORNER_AND_SIZE):
                if places.keys() >= {"filename", *box}:
                    return Header(delimiter, number, [title.strip() for title in titles], places, box)
    return None


def csv_text(samples: Iterable[tuple[str, Sample]], classes: Sequence[str]) -> str:
    """Each sample comes with its image's path. One with no objects gets a row with no corners."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["filename", "width", "height", "class", *CORNERS, "difficult"])
    for path, sample in samples:
        rows = [
            [as_cell(classes[label]), *(f"{round(each, 2):.9g}" for each in box), int(difficult)]
            for box, label, difficult in sample.truth.rows()
        ]
        writer.writerows([path, *sample.size, *row] for row in rows or [[""] * 6])
    return text.getvalue()

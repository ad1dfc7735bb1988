"""Read CSV files with a row for each box. Columns are found by name, and corners are pixels, taken as written."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..system.files import as_cell, read_text
from .dataset import Sample
from .labels import Entry, Labelled, Report, to_name, to_number
from .places import Place
from .tables import TableLabels

# Each column's names, the likeliest first, in lower case and with letters and digits only
COLUMNS = {
    "filename": ("filename", "file", "imagepath", "path", "imagename", "image", "imageid"),
    "xmin": ("xmin", "x1", "left"),
    "ymin": ("ymin", "y1", "top"),
    "xmax": ("xmax", "x2", "right"),
    "ymax": ("ymax", "y2", "bottom"),
    "class": ("classname", "labelname", "class", "label", "category", "name", "classid"),
    "width": ("imagewidth", "width"),
    "height": ("imageheight", "height"),
    "difficult": ("difficult",),
}
CORNERS = ("xmin", "ymin", "xmax", "ymax")


class CsvLabels(TableLabels):
    format = "CSV"

    @classmethod
    def find(cls, place: Place, any_csv: bool = False) -> "CsvLabels | None":
        """The files that have boxes; or with `any_csv` all, so that the reader can say what they lack."""
        files = [path for path in place.main_files(".csv", ".tsv") if any_csv or _has_boxes(path)]
        return cls(place, files) if files else None

    def rows(self, path: Path, report: Report) -> Iterable[tuple[str, Entry]]:
        entries: dict[str, Entry] = {}
        for source, row in _rows(path, report):
            try:
                size, objects = _size(row), [_labelled(row, source)] if any(row[each] for each in CORNERS) else []
            except ValueError as error:
                report.refuse(f"{source}: {error}")
                continue
            of_box = any(size == (x2 - x1, y2 - y1) for _, (x1, y1, x2, y2), _, _ in objects)  # some tools mean that
            stated = (round(size[0]), round(size[1])) if all(size) and not of_box else None
            entries.setdefault(row["filename"], Entry(path, source, stated, [])).objects.extend(objects)
        return entries.items()


def _has_boxes(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _header(file.read(10_000)) is not None


def _size(row: dict[str, str]) -> tuple[float, float]:
    if not row["filename"]:
        raise ValueError("it names no image")
    return _number(row.get("width") or "0", "width"), _number(row.get("height") or "0", "height")


def _labelled(row: dict[str, str], source: str) -> Labelled:
    if not (name := to_name(re.sub("^'(?=[-=+@])", "", row.get("class", "object")))):  # as `as_cell` writes it
        raise ValueError("a box has no class")
    flag = row.get("difficult", "").lower()
    difficult = flag == "true" or (flag not in ("", "false") and to_number(flag, "difficult") != 0)
    return Labelled(name, [_number(row[corner], corner) for corner in CORNERS], difficult, source)


def _number(text: str, field: str) -> float:
    if re.fullmatch(r"[1-9],\d{3}", text):
        raise ValueError(f"{text} may have a decimal comma or a thousands separator; save it with neither")
    return to_number(text.replace(",", "."), field)


def _rows(path: Path, report: Report) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not blank, with its file and line."""
    text = read_text(path)
    if not (header := _header(text)):
        raise InputError(f"{path}: no header row with the columns filename, {', '.join(CORNERS)}")
    delimiter, number, titles, places = header
    report.unread.update(title for place, title in enumerate(titles) if title and place not in places.values())
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    needed = max(places[name] for name in ("filename", *CORNERS))
    try:
        for cells in islice(reader, number + 1, None):
            source = f"{path}, line {reader.line_num}"
            if not "".join(cells).strip() or cells == titles:  # the header comes again where files were joined
                continue
            if len(cells) <= needed or "".join(cells[len(titles) :]).strip():
                report.refuse(f"{source}: it has {len(cells)} fields, and the header has {len(titles)}")
                continue
            yield source, {name: cells[place].strip() if place < len(cells) else "" for name, place in places.items()}
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def _header(text: str) -> tuple[str, int, list[str], dict[str, int]] | None:
    """The delimiter, the header's row number and titles, and each known column's place. Titles may stand above it."""
    for delimiter in ",;\t|":
        for number, titles in enumerate(islice(csv.reader(io.StringIO(text[:10_000]), delimiter=delimiter), 20)):
            plain = [re.sub(r"[\W_]", "", title.lower()) for title in titles]
            places = {
                name: plain.index(each) for name, names in COLUMNS.items() for each in names[::-1] if each in plain
            }
            if places.keys() >= {"filename", *CORNERS}:
                return delimiter, number, titles, places
    return None


def csv_text(samples: Iterable[tuple[str, Sample]], classes: Sequence[str]) -> str:
    """Each sample comes with its image's path. One with no objects gets a row with no corners."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["filename", "width", "height", "class", *CORNERS, "difficult"])
    for path, sample in samples:
        rows = [
            [as_cell(classes[label]), *(f"{round(each, 2):.9g}" for each in box), int(difficult)]
            for box, label, difficult in sample.truth.rows()
        ]
        writer.writerows([path, *sample.size, *row] for row in rows or [[""] * 6])
    return text.getvalue()

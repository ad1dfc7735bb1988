"""`grade`: a line for each notebook, then how each exercise went."""

import csv
import math
from argparse import Namespace
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from ..classroom.grading import Mark, grade
from ..errors import InputError
from ..system.files import as_cell, atomically, find_files
from ..system.outputs import check_replaceable, own_files
from ..system.terminal import complain

STATUSES = ("Correct", "Wrong", "Borrowed", "Not attempted", "Not reached")


def run(options: Namespace) -> int:
    if options.csv:
        check_replaceable(Path(options.csv))
    if not 0 < options.timeout < math.inf:
        raise InputError("--timeout must be above 0")
    notebooks = [
        each
        for path in map(Path, options.paths)
        for each in (find_files(path) if path.is_dir() else [path])
        if each == path or each.suffix.lower() == ".ipynb"
    ]
    if not notebooks:
        raise InputError(f"no notebook in {', '.join(options.paths)}")

    marks: dict[Path, list[Mark]] = {}
    status = 0
    for path in notebooks:
        try:
            marks[path] = grade(path, options.timeout)
        except (InputError, OSError) as error:
            complain(error)
            marks[path] = [Mark("", "", "Unreadable", str(error))]
            status = 1
            continue
        print(f"{sum(mark.status == 'Correct' for mark in marks[path]):2} of {len(marks[path]):2}  {_plain(str(path))}")
        for mark in marks[path] if len(notebooks) == 1 else []:
            print(f"  {mark.exercise:<24} {mark.status:<14} {_plain(mark.message)}".rstrip())
        if options.csv:  # after each, so that an interruption loses little
            with suppress(PermissionError):  # on Windows, while it is open in Excel
                _write(Path(options.csv), marks)
    if len(notebooks) > 1:
        _by_exercise(marks)
    if options.csv:
        _write(Path(options.csv), marks)
    return status


def _by_exercise(marks: dict[Path, list[Mark]]) -> None:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for mark in sorted((mark for each in marks.values() for mark in each if mark.lesson), key=lambda mark: mark.lesson):
        counts[mark.lesson, mark.exercise][mark.status] += 1
    print(f"\n{'Exercise':<27}", *STATUSES, sep="  ")
    for (lesson, exercise), count in counts.items():
        print(f"{lesson[:2]} {exercise:<24}", *(f"{count[each] or '.':>{len(each)}}" for each in STATUSES), sep="  ")


def _write(path: Path, marks: dict[Path, list[Mark]]) -> None:
    with (
        own_files(path),
        atomically(path) as partial,
        partial.open("w", newline="", encoding="utf-8-sig", errors="replace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(["notebook", "lesson", "exercise", "status", "message", "points"])
        for notebook, each in marks.items():
            writer.writerows([*map(as_cell, (str(notebook), *mark)), int(mark.status == "Correct")] for mark in each)


def _plain(text: str) -> str:
    """A student's text must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)

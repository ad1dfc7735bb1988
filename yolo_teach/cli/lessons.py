"""`lessons`: a learner's own copy of the workbook."""

from argparse import Namespace
from pathlib import Path

from ..classroom.notebooks import copy_lessons, notebooks


def run(options: Namespace) -> int:
    copied = copy_lessons(Path(options.folder).expanduser())
    kept = len(notebooks()) - len(copied)
    print(
        f"Copied {len(copied)} lessons to {options.folder}."
        + (f" The {kept} already there are untouched." * bool(kept))
    )
    return 0

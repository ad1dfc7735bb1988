"""`lessons`: a learner's own copy of the workbook."""

from argparse import Namespace
from pathlib import Path

from ..classroom.editions import copy_lessons


def run(options: Namespace) -> int:
    added, renewed = copy_lessons(Path(options.folder).expanduser())
    print(f"Copied {len(added)} lessons to {options.folder}. Nothing that was there has changed.")
    if renewed:
        print("These are new editions, with your answers carried over:", *(each.name for each in renewed), sep="\n  ")
    return 0

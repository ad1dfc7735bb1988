"""The workbook's notebooks as files: where they are, and which exercises they set."""

import json
import re
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..system.files import read_text


def notebooks() -> list[Path]:
    """They lie inside an installed package, and beside the package in a clone."""
    package = Path(__file__).parents[1]
    home = package if (package / "notebooks").is_dir() else package.parent
    return sorted(home.glob("notebooks/[0-9]*.ipynb"))


def code_cells(path: Path) -> list[str]:
    text = read_text(path, max_megabytes=200)
    try:
        return ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not a Jupyter notebook") from error


@cache
def exercises() -> dict[str, list[str]]:
    """Each lesson's exercises, in order."""
    return {
        path.stem: re.findall(r"^check\((\w+)\)", "\n".join(code_cells(path)), re.MULTILINE) for path in notebooks()
    }


def functions_in(code: str) -> set[str]:
    return set(re.findall(r"^\s*(?:(?:def|class)\s+(?=\w+\s*[(:])|(?=\w+\s*=\s*lambda))(\w+)", code, re.MULTILINE))


def lesson_of(path: Path) -> str:
    """The lesson whose exercises this notebook has most of, whatever it was renamed to."""
    written = functions_in("\n".join(code_cells(path)))
    evidence = {
        lesson: len(written & set(names)) + 0.5 * (lesson in path.stem) for lesson, names in exercises().items()
    }
    if not any(evidence.values()):
        raise InputError(f"{path}: it has none of the workbook's exercises")
    return max(evidence, key=evidence.__getitem__)

"""Make both editions of each lesson from its one source in course/lessons/.

python course/build.py [00_look_once ...]    run the lessons, and write notebooks/ and course/solved/
python course/build.py --check               fail if an edition differs from its source; runs nothing
"""

import argparse
import os
import re
import sys
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

ROOT = Path(__file__).parents[1]
SOURCES, LEARNER, SOLVED = ROOT / "course" / "lessons", ROOT / "notebooks", ROOT / "course" / "solved"
SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)\n *# END SOLUTION$", re.MULTILINE | re.DOTALL)
BLANK = r"\1raise NotImplementedError  # replace this line with your code"
METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def edition(source: Path, solved: bool) -> NotebookNode:
    """A lesson with its solutions filled in or left blank, not yet run."""
    notebook = jupytext.read(source, fmt="py:percent")
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # jupytext's are random, and would change at every build
        cell.metadata = {"tags": cell.metadata["tags"]} if "tags" in cell.metadata else {}
        cell.source = SOLUTION.sub(r"\2" if solved else BLANK, cell.source)
        if "SOLUTION" in cell.source:
            raise ValueError(f"{source}: a BEGIN SOLUTION or END SOLUTION in cell {number} has no partner")
    return notebook


def build(source: Path) -> None:
    """The solved edition keeps all its outputs, with stills for widgets; the learner's, only its opening picture."""
    solved, learner = edition(source, solved=True), edition(source, solved=False)
    client = NotebookClient(solved, record_timing=False, store_widget_state=False, coalesce_streams=True)
    client.execute(env={**os.environ, "YOLO_TEACH_STILLS": "1"})
    solved.metadata = nbformat.from_dict(METADATA)
    for done, blank in zip(solved.cells, learner.cells, strict=True):
        if done.cell_type == "code":  # warnings and progress bars tell of the machine, not of the lesson
            done.outputs = [output for output in done.outputs if output.get("name") != "stderr"]
        if "opening" in done.metadata.get("tags", []):
            blank.outputs = done.outputs
    for folder, notebook in ((SOLVED, solved), (LEARNER, learner)):
        nbformat.write(notebook, folder / f"{source.stem}.ipynb")


def stale(source: Path) -> list[Path]:
    """The editions of this lesson that are missing, or whose text or code is not the source's."""

    def cells(notebook: NotebookNode) -> list[tuple[str, str]]:
        return [(cell.cell_type, cell.source) for cell in notebook.cells]

    paths = {True: SOLVED / f"{source.stem}.ipynb", False: LEARNER / f"{source.stem}.ipynb"}
    return [
        path
        for solved, path in paths.items()
        if not path.exists() or cells(nbformat.read(path, as_version=4)) != cells(edition(source, solved))
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    sources = [SOURCES / f"{name}.py" for name in options.lessons] or sorted(SOURCES.glob("*.py"))
    if not options.check:
        for source in sources:
            build(source)
    outdated = [path for source in sources for path in stale(source)]
    for path in outdated:
        print(f"{path.relative_to(ROOT)} differs from its source; run python course/build.py")
    return 1 if outdated else 0


if __name__ == "__main__":
    sys.exit(main())

"""Make both editions of each lesson from its one source in course/lessons/, and course/yolov1.py from their solutions.

python course/build.py [00_look_once ...]    write notebooks/ and course/solved/; runs the lessons whose code changed
python course/build.py --again [...]         run them in any case, as after new weights
python course/build.py --site                make course/site/ from the solved lessons and the manual; runs nothing
python course/build.py --check               fail if an edition differs from its source; runs nothing
"""

import argparse
import ast
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

ROOT = Path(__file__).parents[1]
SOURCES, LEARNER, SOLVED = ROOT / "course" / "lessons", ROOT / "notebooks", ROOT / "course" / "solved"
FIRST_CELL = ROOT / "course" / "first_cell.py"
FRAME, PROGRAM = ROOT / "course" / "frame.py", ROOT / "course" / "yolov1.py"
COLAB_SET_UP = ROOT / "course" / "colab" / "set_up_colab.py"
WORK = ROOT / "course" / "work"
SWITCH_OFF, WIDGET = "REAL_DATA = False", "application/vnd.jupyter.widget-view+json"
PRIVATE = "Run this cell to see images from the data set. They are not ours to publish.\n"
COLAB = "https://colab.research.google.com"
SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)\n *# END SOLUTION$", re.MULTILINE | re.DOTALL)
PROJECT_FILE = re.compile(r"`((?:yolo_teach|course|docs)/[\w/]+\.(?:py|md))`")
TERMS = "\n\nEach term is explained in `course/glossary.md`, and each symbol in `course/notation.md`."
BLANK = r"\1raise NotImplementedError  # replace this line with your code"
METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
# Colab then starts with a GPU. Changing to one halfway would start a new machine, and lose what the cells had made.
ON_GPU = {"accelerator": "GPU", "colab": {"gpuType": "T4"}}
EDITION = "v3"  # after a change to this, `lessons` offers each lesson anew beside a learner's copy


def repository() -> str:
    """The project's public address, if it has one: Repository under [project.urls] in pyproject.toml."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return project.get("urls", {}).get("Repository", "").rstrip("/").removesuffix(".git")


def badge(path: Path) -> str:
    """Markdown for a link that opens this notebook in Colab, if the project is on GitHub."""
    address = repository()
    if not address.startswith("https://github.com/"):
        return ""
    project = address.removeprefix("https://github.com/")
    link = f"{COLAB}/github/{project}/blob/main/{path.relative_to(ROOT).as_posix()}"
    return f"\n\n[![Open in Colab]({COLAB}/assets/colab-badge.svg)]({link})"


def colab_set_up() -> NotebookNode:
    """The notebook that a learner in Colab runs once."""
    notebook = jupytext.read(COLAB_SET_UP, fmt="py:percent")
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.cells[0].source += badge(LEARNER / "set_up_colab.ipynb")
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {}
        cell.source = cell.source.replace('ADDRESS = ""', f"ADDRESS = {json.dumps(repository())}")
    return notebook


def onwards(source: Path) -> str:
    """Markdown for the link to the next lesson, if there is one."""
    later = [each for each in sorted(SOURCES.glob("*.py")) if each.name > source.name]
    if not later:
        return ""
    title = later[0].read_text(encoding="utf-8").split("\n")[1].removeprefix("# # ")
    return f"\n\n**Next: [{title}]({later[0].stem}.ipynb)**"


def linked(text: str, folder: Path) -> str:
    """Markdown in which each named file of the project is a link, for a notebook in that folder or in my-notebooks/."""
    address = repository()
    up = "../" * len(folder.relative_to(ROOT).parts)
    root = f"{address}/blob/main/" if address.startswith("https://github.com/") else up
    return PROJECT_FILE.sub(rf"[\1]({root}\1)", text)


def edition(source: Path, solved: bool) -> NotebookNode:
    """A lesson with its solutions filled in or left blank, not yet run."""
    notebook = jupytext.read(source, fmt="py:percent")
    notebook.metadata = nbformat.from_dict(METADATA | ON_GPU | {"yolo_teach": {"edition": EDITION}})
    notebook.cells[0].source += badge((SOLVED if solved else LEARNER) / f"{source.stem}.ipynb")
    if solved and SWITCH_OFF in source.read_text(encoding="utf-8"):
        notebook.cells[0].source += "\n\n*The outputs in this solved edition come from a run with `REAL_DATA = True`.*"
    notebook.cells[-1].source += TERMS + onwards(source)
    notebook.cells.insert(1, nbformat.v4.new_code_cell(FIRST_CELL.read_text(encoding="utf-8").strip()))

    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # jupytext's are random, and would change at every build
        cell.metadata = {"tags": cell.metadata["tags"]} if "tags" in cell.metadata else {}
        cell.source = SOLUTION.sub(r"\2" if solved else BLANK, cell.source)
        if cell.cell_type == "markdown":
            cell.source = linked(cell.source, SOLVED if solved else LEARNER)
        if "SOLUTION" in cell.source:
            raise ValueError(f"{source}: a BEGIN SOLUTION or END SOLUTION in cell {number} has no partner")
    return notebook


def program() -> str:
    """course/frame.py, with each of its lines `# FROM THE LESSONS: ...` replaced by the lessons' own definitions."""
    definitions = {}
    for source in sorted(SOURCES.glob("0*.py")):
        text = SOLUTION.sub(r"\2", source.read_text(encoding="utf-8"))
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                definitions[node.name] = ast.get_source_segment(text, node)

    def written_out(line: re.Match[str]) -> str:
        return "".join(f"\n\n{definitions[name]}\n\n\n" for name in line[1].split(", "))

    text = re.sub(r"^# FROM THE LESSONS: (.+)$", written_out, FRAME.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return re.sub(r"\n{4,}", "\n\n\n", text)


def code(notebook: NotebookNode) -> list[NotebookNode]:
    """The code cells, without the one that installs."""
    return [cell for cell in notebook.cells[2:] if cell.cell_type == "code"]


def run(source: Path) -> NotebookNode:
    """The solved lesson, run on real data in WORK, where later lessons find the answers and runs of earlier ones."""
    notebook = edition(source, solved=True)
    for cell in code(notebook):
        cell.source = cell.source.replace(SWITCH_OFF, "REAL_DATA = True")
    WORK.mkdir(exist_ok=True)
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False, coalesce_streams=False)
    client.execute(cwd=WORK, env={**os.environ, "YOLO_TEACH_STILLS": "1", "YOLO_TEACH_QUICK": ""})
    for cell in code(notebook):  # warnings and progress bars tell of the machine, not of the lesson
        cell.outputs = [
            each for each in cell.outputs if each.get("name") != "stderr" and WIDGET not in each.get("data", {})
        ]
        if "private" in cell.metadata.get("tags", []):
            cell.outputs = [nbformat.v4.new_output("stream", text=PRIVATE)]
    return notebook


def build(source: Path, again: bool) -> None:
    """The solved edition keeps its outputs, with stills for widgets; the learner's, its opening image and diagrams."""
    solved, learner, path = edition(source, solved=True), edition(source, solved=False), SOLVED / f"{source.stem}.ipynb"
    done = nbformat.read(path, as_version=4) if path.exists() and not again else None
    if not done or [cell.source for cell in code(done)] != [cell.source for cell in code(solved)]:
        done = run(source)
    for result, cell, blank in zip(code(done), code(solved), code(learner), strict=True):
        cell.outputs, cell.execution_count = result.outputs, result.execution_count
        if "opening" in cell.metadata.get("tags", []) or cell.source.startswith("diagram("):
            blank.outputs = result.outputs
    for folder, notebook in ((SOLVED, solved), (LEARNER, learner)):
        nbformat.write(notebook, folder / f"{source.stem}.ipynb")


def is_stale(path: Path, notebook: NotebookNode) -> bool:
    """Whether the file is missing, or differs from that notebook in more than its outputs."""

    def content(notebook: NotebookNode) -> object:
        return notebook.metadata, [(cell.cell_type, cell.source) for cell in notebook.cells]

    return not path.exists() or content(nbformat.read(path, as_version=4)) != content(notebook)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--site", action="store_true")
    options = parser.parse_args()
    if options.site:  # Sphinx, as course/conf.py sets it up
        sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--conf-dir", str(ROOT / "course")]
        return subprocess.call([*sphinx, str(ROOT), str(ROOT / "course" / "site")])
    sources = [SOURCES / f"{name}.py" for name in options.lessons] or sorted(SOURCES.glob("*.py"))
    if not options.check:
        PROGRAM.write_text(program(), encoding="utf-8", newline="\n")
        for source in sources:
            build(source, options.again)
        nbformat.write(colab_set_up(), LEARNER / "set_up_colab.ipynb")
    expected = {LEARNER / "set_up_colab.ipynb": colab_set_up()}
    for source in sources:
        expected[SOLVED / f"{source.stem}.ipynb"] = edition(source, solved=True)
        expected[LEARNER / f"{source.stem}.ipynb"] = edition(source, solved=False)
    outdated = [path for path, notebook in expected.items() if is_stale(path, notebook)]
    if PROGRAM.read_text(encoding="utf-8") != program():
        outdated.append(PROGRAM)
    for path in outdated:
        print(f"{path.relative_to(ROOT)} differs from its source; run python course/build.py")
    return 1 if outdated else 0


if __name__ == "__main__":
    sys.exit(main())

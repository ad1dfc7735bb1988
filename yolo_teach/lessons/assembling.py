"""The learner's answers as one program. It is the solved yolov1.py, with each solution swapped for their own."""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..classroom.notebooks import exercises
from ..errors import InputError
from ..system.files import read_text
from . import answers, workbook
from .renaming import renamed

EARLIER = re.compile(r"^(\w+) = earlier_answer\('(\w+)'\)$")


def solved_program() -> Path:
    """It lies inside an installed package, and in course/ in a clone."""
    installed = Path(__file__).with_name("yolov1.txt")
    return installed if installed.exists() else Path(__file__).parents[2] / "course" / "yolov1.py"


@dataclass
class Assembly:
    text: str
    own: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # the exercises that have the solution, and why


def assemble(notebooks: Path) -> Assembly:
    """**This runs the saved answers**, to check that each still passes once it is in the program."""
    if not notebooks.is_dir():
        raise InputError(f"{notebooks}: no such folder; name the one that holds your notebooks")
    folder = notebooks / answers.FOLDER
    lesson_of = {name: lesson[:2] for lesson, names in exercises().items() for name in names}
    assembly = Assembly(read_text(solved_program()))

    for name in [each for each in _statements(assembly.text) if each in lesson_of]:
        try:
            text = _with_answer(assembly.text, name, folder)
            fault = _fault(text, name)
        except FileNotFoundError:
            fault = "it has not passed its check yet"
        except Exception as error:  # the file is the learner's, and can raise anything
            fault = f"its file does not work on its own ({type(error).__name__}: {error})"
        if fault:
            solution = _statements(assembly.text)[name]
            mark = f"# SOLUTION, not yours yet: see lesson {lesson_of[name]}."
            assembly.text = assembly.text.replace(solution, f"{mark}\n{solution}")
            assembly.missing[name] = f"lesson {lesson_of[name]}, {fault}"
        else:
            assembly.text = text
            assembly.own.append(name)
    return assembly


def _fault(program: str, name: str) -> str | None:
    if re.search(r"^\s*(import|from) yolo_teach", program, re.MULTILINE):
        return "it imports from yolo_teach, which this program must do without"
    names: dict[str, Any] = {"__name__": "yolov1"}
    exec(compile(program, "yolov1.py", "exec"), names)
    verdict = workbook.EXERCISES[name].judge(names[name])
    return None if verdict.status == "Correct" else f"it does not pass on its own. {verdict.message}"


def _with_answer(program: str, name: str, folder: Path) -> str:
    """The program with that answer, and with the imports, constants and helpers that it needs."""
    taken = _statements(program)
    source = _saved(name, folder, set(taken))
    for other, statement in _statements(source).items():
        if other != name and other in taken and not _alike(statement, taken[other], other):
            source = renamed(source, other, f"{other}_for_{name}")

    new = {other: statement for other, statement in _statements(source).items() if other == name or other not in taken}
    imports = [each for each in new.values() if each.startswith(("import ", "from "))]
    definitions = [each for each in new.values() if each not in imports]
    program = program.replace(taken[name], "\n\n\n".join(definitions))
    return program.replace("\nimport torch\n", "\n".join(["\nimport torch", *imports, ""]), 1)


def _saved(name: str, folder: Path, in_program: set[str]) -> str:
    """The answer's file. Earlier answers that it uses are in the program, or else are brought along."""
    path = folder / f"{name}.py"
    if not path.exists():
        raise FileNotFoundError(path)
    source = read_text(path)
    for alias, statement in _statements(source).items():
        if found := EARLIER.match(statement):
            earlier = found[2]
            brought = "" if earlier in in_program else _saved(earlier, folder, in_program | {name})
            source = renamed(source.replace(statement, brought), alias, earlier)
    return source


def _statements(source: str) -> dict[str, str]:
    """The text of each statement at the top level, by the name that it defines."""
    lines = source.split("\n")
    found = {}
    for node in ast.parse(source).body:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        text = "\n".join(lines[first - 1 : node.end_lineno])
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                found[node.name] = text
            case ast.Import() | ast.ImportFrom():
                found |= {each.asname or each.name.partition(".")[0]: text for each in node.names}
            case ast.Assign():
                targets = [each for target in node.targets for each in ast.walk(target)]
                found |= {each.id: text for each in targets if isinstance(each, ast.Name)}
    return found


def _alike(statement: str, other: str, name: str) -> bool:
    """Whether they are the same code, or two ways to import one thing."""
    if not all(each.startswith(("import ", "from ")) for each in (statement, other)):
        return ast.dump(ast.parse(statement)) == ast.dump(ast.parse(other))
    first: dict[str, Any] = {}
    second: dict[str, Any] = {}
    exec(statement, first)
    exec(other, second)
    return first[name] is second[name]

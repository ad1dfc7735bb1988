"""The process that `grade` starts: run a notebook's cells, and judge its functions with the package's own checks."""

import json
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from ..classroom.notebooks import code_cells, exercises, functions_in
from ..classroom.stored import with_todays_imports
from .exercise import EXERCISES, Function
from .own_work import is_library, judge_own


def mark(notebook: Path, lesson: str, verdicts: Path) -> None:
    """A cell that fails stops no other. If a function is written twice, the later one counts."""
    shell = InteractiveShell.instance()
    cells = [with_todays_imports(cell) for cell in code_cells(notebook)]
    names = exercises()[lesson]
    shell.enable_gui = lambda gui=None: None  # type: ignore[method-assign]
    last = {name: number for number, cell in enumerate(cells) for name in functions_in(cell) if name in names}
    attempts: dict[str, Function] = {}
    correct: set[str] = set()

    def say(name: str, status: str, message: str) -> None:
        with verdicts.open("a", encoding="ascii") as file:
            file.write(json.dumps([name, status, message[:500]]) + "\n")

    def judge(name: str) -> None:
        verdict = judge_own(EXERCISES[name], attempts[name])
        (correct.add if verdict.status == "Correct" else correct.discard)(name)
        say(name, verdict.status, verdict.message if verdict.status in ("Wrong", "Borrowed") else "")

    for name in set(names) - last.keys():
        say(name, "Not attempted", "The notebook does not define it.")
    for number, cell in enumerate(cells[: max(last.values(), default=-1) + 1]):
        result = shell.run_cell(cell, store_history=False)
        shell.user_ns["REAL_DATA"] = False  # as `is_on` says while marking; some cells read the switch itself
        for name in functions_in(cell) & last.keys():
            error = result.error_before_exec or result.error_in_exec
            if callable(function := shell.user_ns.get(name)) and not (error and is_library(function)):
                attempts[name] = function
                judge(name)
            elif last[name] == number and name not in attempts:
                say(name, "Wrong", f"Its cell does not run: {error!r}")
    for name in attempts.keys() - correct:  # it may have needed a helper from further down
        judge(name)


if __name__ == "__main__":
    mark(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))

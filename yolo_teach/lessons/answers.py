"""Keep the learner's functions as Python files in my_answers/, so that later lessons can run them."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ..system.files import atomically, read_text
from .exercise import EXERCISES, Function

FOLDER = Path("my_answers")
HEADER = "# Written by `check`, and replaced whenever this exercise passes again. Later lessons run it."


def save(function: Function) -> None:
    """Its source, after the imports, constants and helpers that it uses."""
    lines: dict[str, str] = {}
    _collect(function.__name__, function, function, lines)
    with atomically(FOLDER / f"{function.__name__}.py") as partial:
        partial.write_text("\n\n".join([HEADER, *lines.values()]) + "\n", encoding="utf-8")


def load(name: str, earlier_answer: Callable[[str], Function]) -> Function | None:
    path = FOLDER / f"{name}.py"
    if not path.exists():
        return None
    names: dict[str, Any] = {"__name__": "my_answers", "earlier_answer": earlier_answer}
    exec(compile(read_text(path), path, "exec"), names)
    return names[name]


def _collect(name: str, value: Any, answer: Function, lines: dict[str, str]) -> None:
    if name in lines:
        return
    own_name = getattr(value, "__name__", "")
    if isinstance(value, ModuleType):
        lines[name] = f"import {own_name}" + (f" as {name}" if name != own_name else "")
    elif value is not answer and own_name in EXERCISES and name == own_name:
        lines[name] = f"{name} = earlier_answer({own_name!r})"
    elif isinstance(value, FunctionType) and value.__globals__ is answer.__globals__:
        lines[name] = ""  # so that a function that calls itself is collected once
        source = textwrap.dedent(inspect.getsource(value)).strip()
        written = {each.id for each in ast.walk(ast.parse(source)) if isinstance(each, ast.Name)}
        for used in sorted(
            (written - {*value.__code__.co_varnames, *value.__code__.co_cellvars}) & value.__globals__.keys()
        ):
            _collect(used, value.__globals__[used], answer, lines)
        del lines[name]
        lines[name] = source
    elif own_name:
        lines[name] = f"from {value.__module__} import {own_name}" + (f" as {name}" if name != own_name else "")
    elif isinstance(value, bool | int | float | str | tuple | list | dict) and _is_literal(repr(value)):
        lines[name] = f"{name} = {value!r}"


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return False
    return True

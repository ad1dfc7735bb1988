"""Keep the learner's answers as Python files in my_answers/, so that later lessons can run them."""

import ast
import builtins
import inspect
import symtable
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import torch

from ..system.files import atomically, read_text
from .exercise import Function

FOLDER = Path("my_answers")
HEADER = "# Written by `check`, and replaced whenever this exercise passes again. Later lessons run it."


def save(answer: Function, is_answer: Callable[[Any], bool]) -> None:
    """Its source, after the imports, constants and helpers that it uses. `is_answer` knows the earlier answers."""
    notebook = _namespace(answer)
    if notebook is None:
        raise OSError("it is neither a function nor a class")
    statements: dict[str, str] = {}

    def collect(name: str, value: Any) -> None:
        if name in statements:
            return
        if value is not answer and is_answer(value):
            statements[name] = f"{name} = earlier_answer({value.__name__!r})"
        elif _namespace(value) is notebook:
            statements[name] = ""  # so that a function that calls itself is collected once
            source = _source(value)
            for used in sorted(_global_names(symtable.symtable(source, name, "exec")) & notebook.keys()):
                collect(used, notebook[used])
            del statements[name]  # it goes after all that it uses
            statements[name] = (
                source if value.__name__ in (name, "<lambda>") else f"{source}\n{name} = {value.__name__}"
            )
        else:
            statements[name] = _import_or_constant(name, value)

    collect(answer.__name__, answer)
    with atomically(FOLDER / f"{answer.__name__}.py") as partial:
        partial.write_text("\n\n".join([HEADER, *filter(None, statements.values())]) + "\n", encoding="utf-8")


def load(name: str, earlier_answer: Callable[[str], Function]) -> Function | None:
    path = FOLDER / f"{name}.py"
    if not path.exists():
        return None
    names: dict[str, Any] = {"__name__": "my_answers", "earlier_answer": earlier_answer}
    exec(compile(read_text(path), path, "exec"), names)
    return names[name]


def _function_in(value: Any) -> FunctionType | None:
    """The function itself, or one of a class's own methods."""
    members = vars(value).values() if isinstance(value, type) else [value]
    functions = (inspect.unwrap(each) for each in members if isinstance(each, FunctionType))
    return next(
        (each for each in functions if isinstance(each, FunctionType) and each.__name__ != "__annotate__"), None
    )


def _namespace(value: Any) -> dict[str, Any] | None:
    """The global names where a function or a class was written."""
    function = _function_in(value)
    return function and function.__globals__


def _source(value: Any) -> str:
    if not isinstance(value, type):
        return textwrap.dedent(inspect.getsource(value)).strip()
    # `inspect` cannot find a class that was written in a notebook, but it can find the cell of one of its methods.
    method = _function_in(value)
    assert method is not None
    lines, first = inspect.findsource(method)
    cell = "".join(lines)
    classes = (each for each in ast.walk(ast.parse(cell)) if isinstance(each, ast.ClassDef))
    around = next(each for each in classes if each.lineno <= first + 1 <= (each.end_lineno or 0))
    return textwrap.dedent(ast.get_source_segment(cell, around, padded=True) or "")


def _global_names(scope: symtable.SymbolTable) -> set[str]:
    own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    return own.union(*map(_global_names, scope.get_children()))


def _import_or_constant(name: str, value: Any) -> str:
    """A statement that gives the name that value again. It is empty if there is no such statement."""
    if callable(value) and inspect.unwrap(value) is getattr(builtins, name, None):  # Jupyter has its own `open`
        return ""
    if isinstance(value, ModuleType):
        return f"import {value.__name__}" + (f" as {name}" if name != value.__name__ else "")
    if isinstance(value, torch.Tensor):
        return f"import torch\n{name} = torch.tensor({_literal(value.tolist())}, dtype={value.dtype})"
    if isinstance(value, np.ndarray | np.generic):
        return f"import numpy\n{name} = numpy.array({_literal(value.tolist())}, dtype={value.dtype.name!r})"
    if isinstance(value, float):
        return f"{name} = {_literal(value)}"
    if hasattr(value, "__name__"):
        module = "torch" if getattr(torch, value.__name__, None) is value else value.__module__
        module = "pathlib" if value is Path else module  # its private home differs between versions of Python
        return f"from {module} import {value.__name__}" + (f" as {name}" if name != value.__name__ else "")
    try:
        return f"{name} = {ast.literal_eval(repr(value))!r}"
    except (ValueError, SyntaxError):
        return ""


def _literal(numbers: Any) -> str:
    return repr(numbers).replace("inf", 'float("inf")').replace("nan", 'float("nan")')

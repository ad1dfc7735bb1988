"""A cell can be run again at any later point, because no later cell gives its inputs another meaning."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

from yolo_teach.lessons.workbook import EXERCISES

LESSONS = sorted(Path(__file__).parents[2].glob("course/lessons/*.py"))


def events(node):
    """Pairs of "reads" or "writes" and a global name, in the order in which they happen."""
    match node:
        case ast.Name(name, context):
            yield "reads" if isinstance(context, ast.Load) else "writes", name
        case ast.FunctionDef(name=name):
            yield from from_outside(node)
            yield "writes", name
        case ast.ClassDef(name=name):
            yield from inside(node)
            yield "writes", name
        case ast.Lambda() | ast.ListComp() | ast.DictComp() | ast.SetComp() | ast.GeneratorExp():
            yield from from_outside(node)
        case ast.Assign(targets, value):
            yield from (each for child in (value, *targets) for each in events(child))
        case ast.For(target, values, body):
            yield from (each for child in (values, target, *body) for each in events(child))
        case ast.AugAssign(ast.Name(name), _, value):
            yield from (*events(value), ("reads", name), ("writes", name))
        case _:
            yield from inside(node)


def inside(node):
    return [each for child in ast.iter_child_nodes(node) for each in events(child)]


def from_outside(scope):
    """The events of a function or a comprehension, without those of its own names."""
    inner = inside(scope)
    own = {name for kind, name in inner if kind == "writes"}
    own |= {each.arg for each in ast.walk(scope) if isinstance(each, ast.arg)}
    return [(kind, name) for kind, name in inner if name not in own]


def redefined(source):
    """The names that a cell takes from earlier cells, although it or a later cell changes them."""
    writers, readers = defaultdict(set), defaultdict(set)
    for number, cell in enumerate(re.split(r"(?m)^# %%.*$", source)):
        for kind, name in events(ast.parse(cell)):
            if kind == "writes":
                writers[name].add(number)
            elif number not in writers[name]:
                readers[name].add(number)
    return {
        name
        for name in readers.keys() - EXERCISES.keys()
        if len(writers[name]) > 1 and max(writers[name]) >= min(readers[name])
    }


def test_a_name_with_two_meanings_is_found():
    assert redefined("a = 1\n# %%\nprint(a)\n# %%\nfor a in 'xy': pass") == {"a"}
    assert redefined("a = 1\n# %%\na = a + 1") == {"a"}
    assert redefined("a = 1\nprint(a)\n# %%\na = 2\nprint(a, [a for a in 'xy'])") == set()


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_no_cell_changes_what_an_earlier_one_needs(lesson):
    assert redefined(lesson.read_text(encoding="utf-8")) == set()

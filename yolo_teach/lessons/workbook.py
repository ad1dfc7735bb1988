"""`check` judges the learner's answer, and `use` hands it to later cells and lessons once it has passed."""

from typing import Any

from IPython.display import display

from ..boxes import iou
from ..errors import InputError
from . import answers, exercises  # noqa: F401 (importing the exercises registers them)
from .exercise import EXERCISES, Exercise, Function
from .own_work import judge_own

_own: dict[str, Function | None] = {}  # for each exercise checked in this notebook, the answer if it is right
_passed: list[Function] = []  # every answer that has passed, here or when it was loaded


def check(attempt: Function) -> None:
    """Say whether the function or class is not attempted, correct or wrong. It is known by its name."""
    exercise = _exercise(getattr(attempt, "__name__", type(attempt).__name__))
    verdict = judge_own(exercise, attempt)
    _own[exercise.name] = attempt if verdict.status == "Correct" else None
    display(verdict)
    if verdict.status == "Correct":
        _passed.append(attempt)
        try:
            answers.save(attempt, _is_answer)
        except (OSError, SyntaxError, AttributeError) as error:
            print(f"It could not be kept in {answers.FOLDER}/ for later lessons: {error}")


def use(name: str) -> Function:
    """The learner's answer if it passed here, or in an earlier lesson, and otherwise the library's. It says which."""
    function = _best(name)
    is_own = function is not EXERCISES[name].reference
    print(f"Using your {name}." if is_own else f"Using the library's {name}, until yours passes its check.")
    return function


def _best(name: str, callers: tuple[str, ...] = ()) -> Function:
    """An answer from another lesson is read anew each time, since it may have been repaired meanwhile."""
    exercise = _exercise(name)
    if name in _own or name in callers:  # two answers may call each other
        return _own.get(name) or exercise.reference
    return _kept(exercise, (*callers, name)) or exercise.reference


def _kept(exercise: Exercise, callers: tuple[str, ...]) -> Function | None:
    """The answer from another lesson, if it still passes without the rest of that notebook."""
    try:
        function = answers.load(exercise.name, lambda name: _best(name, callers))
        fault = function and (verdict := exercise.judge(function)).status != "Correct" and verdict.message
    except Exception as error:  # the file is the learner's, and can raise anything
        fault = repr(error)
    if fault:
        print(f"{answers.FOLDER / exercise.name}.py does not work on its own. {fault}")
    if fault or not function:
        return None
    _passed.append(function)
    return function


def _is_answer(value: Any) -> bool:
    """Whether it is an exercise's answer, and not just a helper that has the same name."""
    name = getattr(value, "__name__", None)
    if name not in EXERCISES:
        return False
    is_ours = value is EXERCISES[name].reference or value is iou
    return is_ours or any(value is each for each in _passed)


def _exercise(name: str) -> Exercise:
    if name not in EXERCISES:
        raise InputError(f"no exercise is named {name!r}; pass the function itself, under the name the lesson gave it")
    return EXERCISES[name]

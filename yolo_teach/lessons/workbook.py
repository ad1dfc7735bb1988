"""`check` judges the learner's function, and `use` hands it to later cells once it has passed."""

from IPython.display import display

from ..errors import InputError
from . import look_once
from .exercise import Exercise, Function

EXERCISES = {exercise.name: exercise for lesson in (look_once,) for exercise in lesson.EXERCISES}
_passed: dict[str, Function] = {}


def check(attempt: Function) -> None:
    """Say whether the function is not attempted, correct or wrong. It is known by its name."""
    exercise = _exercise(getattr(attempt, "__name__", type(attempt).__name__))
    verdict = exercise.judge(attempt)
    _passed.pop(exercise.name, None)
    if verdict.status == "Correct":
        _passed[exercise.name] = attempt
    display(verdict)


def use(name: str) -> Function:
    """The learner's function if its latest check passed, and otherwise the library's. It says which."""
    reference = _exercise(name).reference
    print(f"Using your {name}." if name in _passed else f"Using the library's {name}, until yours passes its check.")
    return _passed.get(name, reference)


def _exercise(name: str) -> Exercise:
    if name not in EXERCISES:
        raise InputError(f"no exercise is named {name!r}; pass the function itself, under the name the lesson gave it")
    return EXERCISES[name]

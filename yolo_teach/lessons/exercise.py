"""An exercise, and how an attempt at it is judged."""

import copy
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np
import torch

Function = Callable[..., Any]
Case = tuple[Any, ...]
Cases = Iterator[Case]
Status = Literal["Not attempted", "Correct", "Wrong", "Borrowed"]
CONVERSIONS = {
    "whole numbers": "use .long() or int(), and note that an empty list becomes a tensor of floats",
    "fractional numbers": "use .float()",
    "booleans": "use .bool()",
}
EXERCISES: dict[str, "Exercise"] = {}


@dataclass(frozen=True, repr=False)
class Verdict:
    status: Status
    message: str
    evidence: str = ""  # the failing input and both answers

    def __repr__(self) -> str:
        return f"{self.status}. {self.message}\n{self.evidence}".strip()

    def _repr_html_(self) -> str:
        colour = {
            "Not attempted": "#888888",
            "Correct": "#009e73",
        }.get(self.status, "#d55e00")
        evidence = f'<pre style="margin:6px 0 0;background:none">{escape(self.evidence)}</pre>' if self.evidence else ""
        return (
            f'<div style="border-left:5px solid {colour};background:{colour}22;padding:8px 12px">'
            f"<b>{self.status}.</b> {escape(self.message)}{evidence}</div>"
        )


def _call(function: Function, *case: Any) -> Any:
    return function(*case)


@dataclass(frozen=True)
class Exercise:
    name: str  # of the function that the learner writes
    reference: Function  # the library's answer, with the same parameters
    cases: Callable[[torch.Generator], Cases]  # the smallest first, then random ones
    mistakes: Mapping[str, Function]  # a diagnosis, which follows "Probably", and a function with that mistake
    observe: Function = _call  # what is compared, if it is more than the result: a gradient, or a network's layers

    def fixed_cases(self) -> list[Case]:
        """The same at every check, so that no wrong answer which they catch can pass by luck."""
        return list(self.cases(torch.Generator().manual_seed(0)))

    def judge(self, attempt: Function) -> Verdict:
        """Try the attempt on the fixed cases, and then on new random ones, so that no stored answer passes."""
        generator = torch.Generator()
        generator.seed()
        return self.judge_on(attempt, [*self.fixed_cases(), *self.cases(generator)])

    def judge_on(self, attempt: Function, cases: list[Case]) -> Verdict:
        for case in cases:
            expected, given = self._outcome(self.reference, case), copy.deepcopy(case)
            try:
                got = self.observe(attempt, *given)
            except NotImplementedError:
                return Verdict("Not attempted", f"Write {self.name} and run its cell, then run this check again.")
            except Exception as error:  # the learner's code can raise anything
                frames = traceback.extract_tb(error.__traceback__)
                line = next((each.line for each in frames if "yolo_teach" not in each.filename), None)
                message = f"It raised {type(error).__name__}: {error}" + (f", at the line `{line}`." if line else ".")
                return Verdict(
                    "Wrong", self._diagnosis(attempt, cases) or message, self._evidence(case, expected=expected)
                )
            if not _same(got, expected):
                why = self._diagnosis(attempt, cases) or _difference(got, expected)
                return Verdict("Wrong", why, self._evidence(case, expected=expected, got=got))
            if any(isinstance(old, torch.Tensor) and not _same(new, old) for new, old in zip(given, case, strict=True)):
                return Verdict("Wrong", "The result is right, but it changed its input. Work on a copy: `.clone()`.")
        return Verdict("Correct", f"From here on the workbook runs your {self.name}.")

    def _outcome(self, function: Function, case: Case) -> Any:
        try:
            return self.observe(function, *copy.deepcopy(case))
        except Exception:
            return Exception

    def _diagnosis(self, attempt: Function, cases: list[Case]) -> str | None:
        """The known mistake that acts like the attempt on the most cases, the first that fails among them."""
        got = [self._outcome(attempt, case) for case in cases]
        first = next((k for k, case in enumerate(cases) if not _same(got[k], self._outcome(self.reference, case))), 0)
        best, most = None, 0
        for diagnosis, mistake in self.mistakes.items():
            if got[first] is not Exception and _same(got[first], self._outcome(mistake, cases[first])):
                alike = sum(_same(each, self._outcome(mistake, case)) for each, case in zip(got, cases, strict=True))
                if alike > most:
                    best, most = f"Probably {diagnosis}", alike
        return best

    def _evidence(self, case: Case, **answers: Any) -> str:
        values = {**dict(zip(inspect.signature(self.reference).parameters, case, strict=True)), **answers}
        width = max(map(len, values))
        texts = {f"{name:>{width}} = ": _text(value) for name, value in values.items()}
        return "\n".join(label + text.replace("\n", "\n" + " " * len(label)) for label, text in texts.items())


def exercise(
    cases: Callable[[torch.Generator], Cases], mistakes: Mapping[str, Function], observe: Function = _call
) -> Callable[[Function], Function]:
    """Make the function below the answer to an exercise of its name."""

    def register(reference: Function) -> Function:
        EXERCISES[reference.__name__] = Exercise(reference.__name__, reference, cases, mistakes, observe)
        return reference

    return register


def _difference(got: Any, expected: Any) -> str:
    """What can be said of a wrong result that is no known mistake."""
    if got is None:
        return "It returned None. Probably the return statement is missing."
    if isinstance(expected, dict):
        name = next(name for name in expected if not _same(got[name], expected[name]))
        return f"Look at the {name}. {_difference(got[name], expected[name])}"
    if isinstance(expected, tuple):
        if not isinstance(got, tuple | list) or len(got) != len(expected):
            return f"It should return {len(expected)} results, with commas between them."
        k = next(k for k in range(len(got)) if not _same(got[k], expected[k]))
        return f"Look at result {k + 1} of {len(got)}. {_difference(got[k], expected[k])}"
    if isinstance(expected, str):
        return "Compare the two descriptions, line by line."
    numbers, shape = _numbers(got), list(np.shape(expected))
    if numbers is None:
        kind = f"one tensor of shape {shape}" if isinstance(expected, torch.Tensor) else "one number"
        return f"It should return {kind}, not this {type(got).__name__}."
    if list(numbers.shape) != shape:
        return f"The result has shape {list(numbers.shape)}, and should have {shape}."
    if not _usable(got, expected):
        return f"It should hold {_kind(expected)}, and holds {_kind(got)}. Convert it: {CONVERSIONS[_kind(expected)]}."
    if np.isnan(numbers).any():
        return "The shape is right and the values are not: there is a NaN. Is 0 divided by 0 somewhere?"
    if not shape:
        return "That is not the right number. Work this input through by hand, and compare."
    wanted = np.asarray(_numbers(expected))
    at = np.unravel_index(np.abs(numbers - wanted).argmax(), shape)
    return (
        f"The shape is right and the values are not: at {list(map(int, at))} it has {numbers[at]:.4g}, "
        f"and should have {wanted[at]:.4g}. Work that one through by hand."
    )


def _numbers(value: Any) -> np.ndarray | None:
    """A tensor or a single number as an array. Anything else is None: later cells could not use it."""
    if isinstance(value, torch.Tensor):
        return value.detach().cpu().double().numpy()
    return np.array(value, dtype=float) if isinstance(value, float | int | np.generic) else None


def _kind(value: Any) -> str:
    dtype = torch.as_tensor(value).dtype
    return "fractional numbers" if dtype.is_floating_point else "booleans" if dtype == torch.bool else "whole numbers"


def _usable(got: Any, expected: Any) -> bool:
    """Later cells index with whole numbers and mask with booleans, so a tensor must be what it seems."""
    return _kind(expected) == _kind(got) or (_kind(expected) == "fractional numbers" and torch.as_tensor(got).ndim == 0)


def _same(a: Any, b: Any) -> bool:
    if isinstance(b, dict):
        return isinstance(a, dict) and all(_same(a[name], b[name]) for name in b)
    if isinstance(b, tuple):
        return isinstance(a, tuple | list) and len(a) == len(b) and all(map(_same, a, b))
    x, y = _numbers(a), _numbers(b)
    if x is None or y is None:
        return x is y and type(a) is type(b) and a == b
    close = {"rtol": 1e-4, "atol": 1e-5} if _kind(b) == "fractional numbers" else {"rtol": 0, "atol": 0}
    return x.shape == y.shape and _usable(a, b) and np.allclose(x, y, close["rtol"], close["atol"], equal_nan=True)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(
            f"{name}: " + _text(each).replace("\n", "\n  " + " " * len(name)) for name, each in value.items()
        )
    if isinstance(value, tuple) and any(isinstance(each, torch.Tensor) and each.ndim for each in value):
        return ",\n".join(map(_text, value))
    if isinstance(value, torch.Tensor | float):
        array = torch.as_tensor(value).detach().cpu()
        numbers = (array.double() if array.is_floating_point() else array).numpy()
        text = np.array2string(numbers, 100, precision=4, suppress_small=True, separator=", ")
        return text.replace("\n\n", "\n") if 0 < array.numel() <= 60 else f"a tensor of shape {list(array.shape)}"
    return value if isinstance(value, str) else repr(value)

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
Status = Literal["Not attempted", "Correct", "Wrong"]


@dataclass(frozen=True, repr=False)
class Verdict:
    status: Status
    message: str
    evidence: str = ""  # the failing input and both answers

    def __repr__(self) -> str:
        return f"{self.status}. {self.message}\n{self.evidence}".strip()

    def _repr_html_(self) -> str:
        colour = {"Not attempted": "#888888", "Correct": "#009e73", "Wrong": "#d55e00"}[self.status]
        evidence = f'<pre style="margin:6px 0 0;background:none">{escape(self.evidence)}</pre>' if self.evidence else ""
        return (
            f'<div style="border-left:5px solid {colour};background:{colour}22;padding:8px 12px">'
            f"<b>{self.status}.</b> {escape(self.message)}{evidence}</div>"
        )


@dataclass(frozen=True)
class Exercise:
    name: str  # of the function that the learner writes
    reference: Function  # the library's answer, with the same parameters
    cases: Callable[[torch.Generator], Iterator[tuple[Any, ...]]]  # the smallest first, then random ones
    mistakes: Mapping[str, Function]  # a diagnosis, which follows "Probably", and a function with that mistake

    def judge(self, attempt: Function) -> Verdict:
        """Try the attempt on each case. The random cases are new every time, so no stored answer passes."""
        generator = torch.Generator()
        generator.seed()
        for case in self.cases(generator):
            expected = self.reference(*case)
            try:
                got = attempt(*copy.deepcopy(case))
            except NotImplementedError:
                return Verdict("Not attempted", f"Write {self.name} and run its cell, then run this check again.")
            except Exception as error:  # the learner's code can raise anything
                line = next((each.line for each in traceback.extract_tb(error.__traceback__)[1:]), None)
                message = f"It raised {type(error).__name__}: {error}" + (f", at the line `{line}`." if line else ".")
                return Verdict("Wrong", message, self._evidence(case, expected=expected))
            if not _same(got, expected):
                return Verdict(
                    "Wrong", self._why(case, got, expected), self._evidence(case, expected=expected, got=got)
                )
        return Verdict("Correct", f"From here on the lesson runs your {self.name}.")

    def _why(self, case: tuple[Any, ...], got: Any, expected: Any) -> str:
        if got is None:
            return "It returned None. Probably the return statement is missing."
        for diagnosis, mistake in self.mistakes.items():
            if _same(got, mistake(*case)):
                return f"Probably {diagnosis}"
        numbers, shape = _numbers(got), list(np.shape(expected))
        if numbers is None:
            return f"It should return one tensor of shape {shape}, not this {type(got).__name__}."
        if list(numbers.shape) != shape:
            return f"The result has shape {list(numbers.shape)}, and should have {shape}."
        return "The shape is right and the values are not. Work this input through by hand, and compare."

    def _evidence(self, case: tuple[Any, ...], **answers: Any) -> str:
        values = {**dict(zip(inspect.signature(self.reference).parameters, case, strict=True)), **answers}
        lines = []
        for name, value in values.items():
            label, numbers = f"{name:>8} = ", _numbers(value)
            text = repr(value) if numbers is None else _format(numbers, label)
            lines.append(label + text)
        return "\n".join(lines)


def _numbers(value: Any) -> np.ndarray | None:
    """A tensor or a single number as an array. Anything else is None: later cells could not use it."""
    return (
        torch.as_tensor(value).detach().cpu().double().numpy()
        if isinstance(value, torch.Tensor | float | int)
        else None
    )


def _format(numbers: np.ndarray, label: str) -> str:
    return np.array2string(numbers, max_line_width=110, precision=3, suppress_small=True, separator=", ", prefix=label)


def _same(a: Any, b: Any) -> bool:
    x, y = _numbers(a), _numbers(b)
    return x is not None and y is not None and x.shape == y.shape and np.allclose(x, y, atol=1e-5)

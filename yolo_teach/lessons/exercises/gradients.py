"""Ways to observe an answer that training will call. There, its inputs carry gradients, which NumPy cannot follow."""

from typing import Any

import torch
from torch import Tensor

from ..exercise import Function

NO_GRADIENT = (
    "training will call this on tensors that carry gradients. "
    "Keep to PyTorch's operations: no NumPy, .item(), .detach() or torch.tensor() on the way"
)


def with_gradients(*names: str) -> Function:
    """Observe the result, and the gradient of its sum for the first arguments."""

    def observe(function: Function, *case: Any) -> Any:
        watched = [each.clone().requires_grad_() for each in case[: len(names)]]
        value = function(*watched, *case[len(names) :])
        if not isinstance(value, Tensor) or not value.requires_grad:
            raise TypeError(NO_GRADIENT)
        gradients = torch.autograd.grad(value.sum(), watched, materialize_grads=True)
        return {"value": value, **{f"gradient of {name}": each for name, each in zip(names, gradients, strict=True)}}

    return observe


def taking_gradients(function: Function, first: Tensor, *rest: Any) -> Any:
    """Observe the result, and make sure that the function also takes a first argument that has gradients."""
    result = function(first, *rest)
    try:
        function(first.clone().requires_grad_(), *rest)
    except RuntimeError as error:
        raise TypeError(NO_GRADIENT) from error
    return result


def passing_gradients(function: Function, first: Tensor, *rest: Any) -> Any:
    """The same, and gradients must flow through it, whatever their values."""
    result = taking_gradients(function, first, *rest)
    if isinstance(result, Tensor) and not function(first.clone().requires_grad_(), *rest).requires_grad:
        raise TypeError(NO_GRADIENT)
    return result

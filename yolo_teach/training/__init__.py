"""The one trainer. `train.py` starts a run, `loop.py` is its epochs, and `step.py` one update of the weights."""

from .recipe import Recipe

__all__ = ["Recipe"]

"""The one trainer. Start reading at `loop.train`."""

from .loop import train
from .recipe import Recipe

__all__ = ["Recipe", "train"]

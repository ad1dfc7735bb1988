"""Augmentation: random changes to the training images, and the same changes to their boxes."""

from .views import Augmentation, Views

__all__ = ["Augmentation", "Views"]

"""Where models come from: `load` a trained one, or `create` an untrained one."""

from .loading import create, create_classifier, load, load_run, shipped, start_from, with_classes

__all__ = ["create", "create_classifier", "load", "load_run", "shipped", "start_from", "with_classes"]

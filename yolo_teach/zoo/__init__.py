"""Where models come from: `load` a trained one, `create` an untrained one, or carry weights from one to another."""

from .creating import create, create_classifier, create_student
from .loading import as_detector, load, load_run
from .names import BUILTIN, builtin_name, shipped
from .transfer import for_training, start_from, with_classes

__all__ = [
    "BUILTIN",
    "as_detector",
    "builtin_name",
    "create",
    "create_classifier",
    "create_student",
    "for_training",
    "load",
    "load_run",
    "shipped",
    "start_from",
    "with_classes",
]

"""Learn how a YOLO detector works.

import yolo_teach
print(yolo_teach.load("voc")(yolo_teach.photo("dog")))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .boxes import Detections as Detections
    from .data.images import photo as photo
    from .data.images import read_picture as read_picture
    from .data.reading import read_dataset as read_dataset
    from .errors import InputError as InputError
    from .evaluation import evaluate as evaluate
    from .evaluation.report import report as report
    from .inference.video import detect_clip as detect_clip
    from .models.summary import summary as summary
    from .training.train import train as train
    from .zoo import create as create
    from .zoo import load as load

# Each name is imported when it is first used, so that `--help` need not wait for PyTorch.
_HOMES = {
    "Detections": "boxes",
    "InputError": "errors",
    "create": "zoo",
    "detect_clip": "inference.video",
    "evaluate": "evaluation",
    "load": "zoo",
    "photo": "data.images",
    "read_dataset": "data.reading",
    "read_picture": "data.images",
    "report": "evaluation.report",
    "summary": "models.summary",
    "train": "training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__

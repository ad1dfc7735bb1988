"""From an architecture's name to its design. Each family lists its own."""

import inspect
from functools import partial
from typing import Any

from ..errors import InputError
from ..families.table import ARCHITECTURES
from ..models.network import Design


def is_architecture(name: str) -> bool:
    head, colon, _ = name.partition(":")
    return head + colon in ARCHITECTURES


def design_for(name: str, **changes: Any) -> Design:
    """One of the ARCHITECTURES, or a head on a timm backbone: `timm:NAME` for YOLOv1's, `yolov3:NAME` and so on."""
    if not is_architecture(name):
        names = [f"{each}NAME" if each.endswith(":") else each for each in ARCHITECTURES]
        raise InputError(f"no architecture is named {name!r}; there are: {', '.join(names)}")
    head, colon, backbone = name.partition(":")
    make = partial(ARCHITECTURES[head + colon], backbone) if colon else ARCHITECTURES[name]
    unknown = [key for key in changes if key not in inspect.signature(make).parameters]
    if unknown:
        raise InputError(f"{name} has no setting {', '.join(unknown)}")
    return make(**changes)

"""The trained model that a command's options name."""

from argparse import Namespace

from ..errors import InputError
from ..inference.detector import Detector
from ..system.terminal import DESIGN, TRAINED, given
from ..zoo import BUILTIN, load


def load_trained(options: Namespace, default: str = "voc") -> Detector:
    changes = given(options, *(each for each in DESIGN if each not in TRAINED))
    if changes:
        raise InputError(f"{options.model} is no architecture's name, so {', '.join(changes)} cannot be set")
    return load(options.model or BUILTIN + default, **given(options, *TRAINED))

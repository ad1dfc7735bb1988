"""`summary`: the table of an architecture, or of trained weights."""

from argparse import Namespace

from ..errors import InputError
from ..models.summary import summary
from ..presets import RECIPES, is_architecture
from ..terminal import DESIGN, TRAINED, given
from ..zoo import create, load


def run(options: Namespace) -> int:
    changes = given(options, *DESIGN)
    if is_architecture(options.model) and (changes or options.model not in RECIPES):
        detector = create(options.model, **changes, **given(options, "device", "backbone"))
    elif changes:
        raise InputError(f"{options.model} is no architecture's name, so {', '.join(changes)} cannot be set")
    else:
        detector = load(options.model, **given(options, *TRAINED))
    print(detector, summary(detector.network), sep="\n")
    return 0

"""`summary`: the table of an architecture, or of trained weights."""

from argparse import Namespace

from ..models.summary import summary
from ..presets import is_architecture
from ..system.terminal import DESIGN, given
from ..zoo import BUILTIN, builtin_name, create, shipped
from .models import load_trained


def run(options: Namespace) -> int:
    name = builtin_name(options.model or f"{BUILTIN}voc", architectures=True)
    changes = given(options, *DESIGN)
    if name and is_architecture(name) and (changes or name not in shipped()):
        detector = create(name, **changes, **given(options, "device", "backbone"))
    else:
        detector = load_trained(options)
    print(detector, summary(detector.network), sep="\n")
    return 0

"""`summary`: the table of an architecture, or of trained weights."""

from argparse import Namespace

from ..models.summary import summary
from ..presets import is_architecture
from ..system.terminal import DESIGN, given
from ..zoo import create, shipped
from .models import load_trained


def run(options: Namespace) -> int:
    options.model = options.model or "voc"
    changes = given(options, *DESIGN)
    if is_architecture(options.model) and (changes or options.model not in shipped()):
        detector = create(options.model, **changes, **given(options, "device", "backbone"))
    else:
        detector = load_trained(options)
    print(detector, summary(detector.network), sep="\n")
    return 0

"""The workbook's diagrams. Each is drawn from code, with the real shapes and the library's own arithmetic."""

import io

from IPython import display as ipython

from ...errors import InputError
from . import boxes, later, networks, pipeline, stages  # noqa: F401 (importing them registers their diagrams)
from .sketch import DIAGRAMS


def diagram(name: str) -> None:
    """Display one, with its alt text."""
    if name not in DIAGRAMS:
        raise InputError(f"no diagram is named {name!r}; there are: {', '.join(DIAGRAMS)}")
    file = io.BytesIO()
    DIAGRAMS[name].draw().finished().quantize(256).save(file, "PNG")
    alt_text = {"alt": DIAGRAMS[name].description}  # as metadata, since Colab's IPython has no argument for it
    ipython.display(ipython.Image(file.getvalue(), width=860, metadata=alt_text))

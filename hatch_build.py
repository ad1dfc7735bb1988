"""Runs when pip builds the package from a folder or a git address. On a Python that is too new, it says what to do."""

import sys
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

if sys.version_info >= (3, 15):
    sys.exit(
        "yolo_teach needs ONNX Runtime, which has no build for this Python yet. Install it with Python 3.14 or 3.13. "
        "Or run `python start.py` in a copy of the project, which fetches Python 3.14 by itself."
    )


class NoChanges(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        """Hatchling wants a hook in this file. The metadata is all in pyproject.toml."""

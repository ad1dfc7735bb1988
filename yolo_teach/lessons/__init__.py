"""What the notebooks import: checks for the exercises, data, and the means to show things."""

from .diagrams import diagram
from .material import (
    budget,
    get_art,
    get_data,
    get_folder,
    get_parts,
    get_photos,
    get_results,
    get_shapes,
    is_on,
    labelled_photo,
)
from .widgets import cell_explorer, live_curves, pipeline_explorer, play, show, show_row
from .workbook import check, use

__all__ = [
    "budget",
    "cell_explorer",
    "check",
    "diagram",
    "get_art",
    "get_data",
    "get_folder",
    "get_parts",
    "get_photos",
    "get_results",
    "get_shapes",
    "is_on",
    "labelled_photo",
    "live_curves",
    "pipeline_explorer",
    "play",
    "show",
    "show_row",
    "use",
]

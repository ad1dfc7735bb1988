"""What the notebooks import: checks for the exercises, and widgets."""

from .widgets import cell_explorer, live_curves, pipeline_explorer, show
from .workbook import check, use

__all__ = ["cell_explorer", "check", "live_curves", "pipeline_explorer", "show", "use"]

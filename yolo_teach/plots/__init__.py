"""Everything that is drawn. The lessons, the app and the command line all use these functions."""

from .canvas import draw_row, fit
from .images import STEPS, draw_boxes, draw_detections, draw_step, draw_truth
from .sheet import draw_sheet
from .tables import detections_html
from .yolov1 import cell_html, draw_cell

__all__ = [
    "STEPS",
    "cell_html",
    "detections_html",
    "draw_boxes",
    "draw_cell",
    "draw_detections",
    "draw_row",
    "draw_sheet",
    "draw_step",
    "draw_truth",
    "fit",
]

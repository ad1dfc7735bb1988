"""Everything that is drawn. The lessons, the app and the command line all use these functions."""

from .canvas import fit
from .pictures import STEPS, draw_cell, draw_detections, draw_step
from .tables import cell_html, detections_html

__all__ = ["STEPS", "cell_html", "detections_html", "draw_cell", "draw_detections", "draw_step", "fit"]

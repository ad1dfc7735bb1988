"""Every detector family. A new one needs its own files, and a place in FAMILIES."""

from functools import lru_cache

from ..grid import Grid
from ..models.network import Design
from .anchor_based import AnchorBased
from .anchor_free import AnchorFree
from .family import Family
from .two_stage import TwoStage
from .yolov1 import YoloV1

FAMILIES: tuple[type[Family], ...] = (YoloV1, AnchorBased, AnchorFree, TwoStage)

DESIGNS = {design.kind: design for family in FAMILIES for design in family.designs}
ARCHITECTURES = {name: make for family in FAMILIES for name, make in family.architectures.items()}


@lru_cache(32)
def family_of(design: Design, grid: Grid) -> Family:
    """The family of a network with that design and grid."""
    family = next(each for each in FAMILIES if design.kind in [own.kind for own in each.designs])
    return family(design, grid)

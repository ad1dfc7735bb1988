"""A head on a pretrained backbone, which is frozen or fine-tuned."""

from dataclasses import dataclass, replace

import torch
from torch import nn

from ..errors import InputError
from ..grid import Grid
from .network import Design, Folder, Network

DINO = "vit_small_patch14_dinov2.lvd142m"


@dataclass(frozen=True, kw_only=True)
class BackboneDesign(Design):
    backbone: str  # a timm name
    frozen: bool = True
    width: int = 160  # of the head
    blocks: int = 2
    int8: bool = False  # the fast path runs the frozen backbone on 8-bit numbers: faster on many CPUs, a little off
    fingerprint: str = ""  # of the frozen weights: a head is of no use on any others

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width not in range(32, 2049, 32) or self.blocks not in range(17):
            raise InputError("a head's width is a multiple of 32 up to 2048, and it has at most 16 blocks")

    @property
    def has_frozen_backbone(self) -> bool:
        return self.frozen

    def head(self, channels: int, side: int, grid: Grid) -> nn.Module:
        """The head for a map of features [N, channels, side, side]."""
        raise NotImplementedError

    def build(self, grid: Grid, blank: bool = False, backbone_folder: Folder = None) -> Network:
        from .backbone import Backbone  # timm is slow to import

        backbone = Backbone(self.backbone, self.size, self.frozen or not blank, backbone_folder).eval()
        try:
            with torch.no_grad():
                _, channels, side, _ = backbone(torch.zeros(1, 3, self.size, self.size)).shape
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"{self.backbone} does not take images of {self.size} pixels; try another size") from error
        head = self.head(channels, side, grid)
        if not self.frozen:
            return Network(self, grid, nn.Sequential(backbone, head))
        if self.fingerprint not in ("", backbone.fingerprint):
            raise InputError(f"these are not the {self.backbone} weights that the model was trained on")
        design = replace(self, fingerprint=backbone.fingerprint)
        return Network(design, grid, head, frozen=backbone, int8=self.int8)

"""The two-stage baseline: torchvision's Faster R-CNN with small heads, on the same kind of backbone as YOLO's."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FasterRCNN, FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import RPNHead
from torchvision.ops import MultiScaleRoIAlign

from ..errors import InputError
from ..grid import Grid
from .backbone_design import DINO, BackboneDesign
from .network import scaled_width

PROPOSALS = 64  # regions that the first stage hands to the second
TERMS = ("objectness", "proposal_box", "classes", "final_box")
ANCHOR_SIDES = (0.1, 0.2, 0.4, 0.75)  # as fractions of the image; each comes tall, square and wide


class TwoStageHead(nn.Module):
    """Features [N, channels, side, side] to regions [N, PROPOSALS, 1 + C, 5], each row a normalised box and a score.

    A region's row 0 is the first stage's proposal, with its rank as a score from 1 down. Rows 1 to C are the second
    stage's corrected box and probability for each class. If there are fewer proposals, the rest is zero.
    """

    def __init__(self, channels: int, side: int, C: int, width: int, bins: int) -> None:
        super().__init__()
        self.frame = 16 * side  # torchvision counts in pixels, and expects a stride that is a power of two
        neck: Any = nn.Sequential(nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width), nn.GELU())
        neck.out_channels = width
        proposer = RPNHead(width, 3 * len(ANCHOR_SIDES))
        proposer.conv = nn.Sequential(_block(width), _block(width))  # wide, and cheap
        self.rcnn = FasterRCNN(
            neck,
            rpn_anchor_generator=AnchorGenerator((tuple(self.frame * each for each in ANCHOR_SIDES),), ((0.5, 1, 2),)),
            rpn_head=proposer,
            rpn_pre_nms_top_n_train=400,
            rpn_pre_nms_top_n_test=600,
            rpn_post_nms_top_n_train=PROPOSALS,
            rpn_post_nms_top_n_test=PROPOSALS,
            rpn_batch_size_per_image=128,
            box_roi_pool=MultiScaleRoIAlign(["map"], bins, sampling_ratio=2),
            box_head=TwoMLPHead(width * bins**2, 2 * width),
            box_predictor=FastRCNNPredictor(2 * width, 1 + C),  # its class 0 is the background
            box_batch_size_per_image=32,
        )

    def forward(self, features: Tensor, targets: Tensor | None = None) -> Tensor:
        """With targets [N, K, 5], boxes and class numbers padded with −1, it gives the four loss TERMS instead."""
        with torch.autocast(features.device.type, enabled=False):  # in 16 bits, a small box's edges can coincide
            return self._both_stages(features.float(), targets)

    def _both_stages(self, features: Tensor, targets: Tensor | None) -> Tensor:
        rpn = self.rcnn.rpn
        second = self.rcnn.roi_heads
        sizes = [(self.frame, self.frame)] * len(features)
        maps = {"map": self.rcnn.backbone(features)}
        images = ImageList(features.new_empty(len(features), 0, self.frame, self.frame), sizes)  # only sizes are read
        if targets is not None:
            objects = [each[each[:, 4] >= 0] for each in targets]
            truths = [{"boxes": each[:, :4] * self.frame, "labels": each[:, 4].long() + 1} for each in objects]
            proposals, first_losses = rpn(images, maps, truths)
            _, second_losses = second(maps, proposals, sizes, truths)
            return torch.stack([*first_losses.values(), *second_losses.values()])

        proposals, _ = rpn(images, maps)
        logits, corrections = second.box_predictor(second.box_head(second.box_roi_pool(maps, proposals, sizes)))
        counts = [len(each) for each in proposals]
        ranks = torch.linspace(1, 1 / PROPOSALS, PROPOSALS)
        boxes = second.box_coder.decode(corrections.float(), proposals).view(*logits.shape, 4)
        rows = torch.cat([boxes / self.frame, logits.softmax(dim=-1)[..., None]], dim=-1)
        rows[:, 0, :4] = torch.cat(proposals) / self.frame
        rows[:, 0, 4] = torch.cat([ranks[:count] for count in counts])
        return torch.stack(
            [functional.pad(each, (0, 0, 0, 0, 0, PROPOSALS - len(each))) for each in rows.split(counts)]
        )


def _block(width: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(width, width, 5, padding=2, groups=width),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.GELU(),
    )


@dataclass(frozen=True, kw_only=True)
class TwoStageDesign(BackboneDesign):
    kind = "two-stage"
    width: int = 128
    bins: int = 4  # each region is cut out of the map as bins × bins features

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bins not in range(1, 15):
            raise InputError(f"bins must be from 1 to 14, not {self.bins}")

    def head(self, channels: int, side: int, grid: Grid) -> nn.Module:
        return TwoStageHead(channels, side, grid.C, self.width, self.bins)


def design(size: int = 294, width: float = 1.0) -> TwoStageDesign:
    return TwoStageDesign(backbone=DINO, size=size, width=scaled_width(128, width))

"""The exercises of lesson 02 on the parts of Fast R-CNN and Faster R-CNN."""

import torch
from torch import Generator, Tensor
from torch.nn.functional import adaptive_avg_pool2d, adaptive_max_pool2d

from ...boxes import iou
from ..exercise import Cases, exercise
from .inputs import floats, near, pick, random_boxes


def _regions(generator: Generator) -> Cases:
    counting = torch.arange(24.0).view(1, 4, 6)
    yield counting, (0, 0, 4, 4), 2
    yield counting, (1, 0, 5, 2), 2
    yield -counting, (0, 0, 5, 3), 2
    yield counting, (2, 1, 3, 3), 3
    for _ in range(4):
        x, y = pick(generator, 0, 3), pick(generator, 0, 3)
        box = (x, y, x + pick(generator, 1, 7), y + pick(generator, 1, 6))
        yield torch.randn(3, 9, 10, generator=generator), box, pick(generator, 1, 4)


@exercise(
    _regions,
    {
        "you averaged each bin. RoI pooling takes its largest value.": (
            lambda maps, box, bins: adaptive_avg_pool2d(maps[:, box[1] : box[3], box[0] : box[2]], bins)
        ),
        "x and y are swapped. A map is indexed [channel, y, x].": (
            lambda maps, box, bins: roi_pool(maps, (box[1], box[0], box[3], box[2]), bins)
        ),
        "you took one column and one row too many. The region ends before x2 and y2, as a slice does.": (
            lambda maps, box, bins: roi_pool(maps, (box[0], box[1], box[2] + 1, box[3] + 1), bins)
        ),
    },
)
def roi_pool(features: Tensor, region: tuple[int, int, int, int], bins: int) -> Tensor:
    x1, y1, x2, y2 = region
    return adaptive_max_pool2d(features[:, y1:y2, x1:x2], bins)


def _anchors(generator: Generator) -> Cases:
    """Anchors of one height, so that a width of 8 has an IoU of 0.8 with the first object."""

    def wide(*widths: float) -> Tensor:
        return floats(*([0, 0, width, 10] for width in widths))

    one, far = wide(10), floats([50, 50, 60, 60])
    yield wide(9, 8, 5, 1), one
    yield wide(5, 4, 2), one
    yield wide(2, 1), one
    yield wide(9, 7.1, 6.9, 3.1, 2.9), one
    yield torch.cat([wide(9, 1), far + 2, far + 4]), torch.cat([one, far])
    yield wide(1, 9, 5), torch.cat([one, far])
    yield wide(9, 5), torch.zeros(0, 4)
    for count in (2, 4):
        objects = random_boxes(generator, count)
        yield near(generator, objects, 20), objects


def _labels(anchors: Tensor, objects: Tensor, low: float = 0.3, high: float = 0.7, rescue: float = 0) -> Tensor:
    """An object's best anchor is positive if its IoU is above `rescue`."""
    labels = torch.zeros(len(anchors), dtype=torch.long)
    if len(objects) == 0:
        return labels
    overlaps = iou(anchors[:, None], objects)
    labels[overlaps.amax(dim=1) >= low] = -1
    labels[overlaps.amax(dim=1) > high] = 1
    best, which = overlaps.max(dim=0)
    labels[which[best > rescue]] = 1
    return labels


@exercise(
    _anchors,
    {
        "an object with no anchor above 0.7 gets none. Its best anchor is positive too.": (
            lambda *case: _labels(*case, rescue=1)
        ),
        "anchors between 0.3 and 0.7 are negative. They are ignored: −1.": lambda *case: _labels(*case, low=0.7),
        "an object that no anchor touches still makes one positive. Its best IoU must be above 0.": (
            lambda *case: _labels(*case, rescue=-1)
        ),
    },
)
def label_anchors(anchors: Tensor, true_boxes: Tensor) -> Tensor:
    return _labels(anchors, true_boxes)

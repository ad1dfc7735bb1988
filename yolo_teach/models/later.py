"""YOLOv2, YOLOv3 and YOLOv4-tiny as tables, row for row as in Darknet's cfg files, and heads like them for timm.

`route(-4)` goes back four rows, and `route(-1, 8)` stacks the last row with row 8. Comments are for 416×416 pixels.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .graph import GraphDesign, PyramidDesign
from .layers import Layer
from .network import check_width
from .yolov1 import POOL, Table

Sizes = Sequence[Sequence[float]]
IGNORE = {2: 0.6, 3: 0.7, 4: 0.7}  # by version
UP, REORG, GIVEN = Layer("upsample", stride=2), Layer("reorg", stride=2), Layer("given")


def conv(kernel: int, filters: int, stride: int = 1) -> Layer:
    return Layer("conv", kernel, filters, stride, batch_norm=True)


def route(*sources: int) -> Layer:
    return Layer("route", sources=sources)


def output(*mask: int, reach: float = 1.0) -> Table:
    """A linear 1×1 convolution gives 5 + C numbers for each of these anchors."""
    return [Layer("conv", activation="linear"), Layer("output", mask=mask, reach=reach)]


def squeezed(filters: int, times: int) -> Table:
    """A 1×1 convolution halves the channels, so that the 3×3 one after it is cheap."""
    return [conv(1, filters // 2), conv(3, filters)] * times


def residual(filters: int, times: int) -> Table:
    return [
        conv(3, filters, 2),
        *[*squeezed(filters, 1), Layer("shortcut", sources=(-3,), activation="linear")] * times,
    ]


def csp(w: int) -> Table:
    """Cross-stage partial: only half the channels go through the inner convolutions. It gives 2w channels."""
    half = Layer("route", sources=(-1,), groups=2, part=1)
    return [conv(3, w), half, conv(3, w // 2), conv(3, w // 2), route(-1, -2), conv(1, w), route(-6, -1)]


# fmt: off
TINY = [
    conv(3, 16), POOL, conv(3, 32), POOL, conv(3, 64), POOL, conv(3, 128), POOL,
    conv(3, 256), POOL,                                                          # row 8 is 26×26×256
    conv(3, 512), Layer("pool", kernel=2), conv(3, 1024),                        # 13×13×1024
]
DARKNET19 = [
    conv(3, 32), POOL, conv(3, 64), POOL,
    conv(3, 128), *squeezed(128, 1), POOL, conv(3, 256), *squeezed(256, 1), POOL,
    conv(3, 512), *squeezed(512, 2), POOL,                                       # row 16 is 26×26×512
    conv(3, 1024), *squeezed(1024, 2),                                           # 13×13×1024
]
DARKNET53 = [
    conv(3, 32), *residual(64, 1), *residual(128, 2),
    *residual(256, 8),                                                           # row 36 is 52×52×256
    *residual(512, 8),                                                           # row 61 is 26×26×512
    *residual(1024, 4),                                                          # 13×13×1024
]
TINY_ANCHORS = ((10, 14), (23, 27), (37, 58), (81, 82), (135, 169), (344, 319))

# For each name: its version, its table, and the published anchors in pixels. Those of v2 are VOC's, the others COCO's.
NETWORKS: dict[str, tuple[int, Table, Sizes]] = {
    "yolov2": (2, [
        *DARKNET19, conv(3, 1024), conv(3, 1024),
        route(-9), conv(1, 64), REORG, route(-1, -4),                            # the passthrough
        conv(3, 1024), *output(0, 1, 2, 3, 4),
    ], ((42.3072, 55.4064), (102.168, 128.3021), (161.7878, 259.1654), (303.0758, 154.897), (359.5648, 320.2272))),
    "yolov2-tiny": (2, [
        *TINY, conv(3, 1024), *output(0, 1, 2, 3, 4),
    ], ((34.56, 38.08), (109.44, 141.12), (212.16, 364.16), (301.44, 163.52), (531.84, 336.64))),
    "yolov3": (3, [
        *DARKNET53, *squeezed(1024, 3), *output(6, 7, 8),                                    # 13×13
        route(-4), conv(1, 256), UP, route(-1, 61), *squeezed(512, 3), *output(3, 4, 5),     # 26×26
        route(-4), conv(1, 128), UP, route(-1, 36), *squeezed(256, 3), *output(0, 1, 2),     # 52×52
    ], ((10, 13), (16, 30), (33, 23), (30, 61), (62, 45), (59, 119), (116, 90), (156, 198), (373, 326))),
    "yolov3-tiny": (3, [
        *TINY, *squeezed(512, 1), *output(3, 4, 5),                                          # 13×13
        route(-4), conv(1, 128), UP, route(-1, 8), conv(3, 256), *output(0, 1, 2),           # 26×26
    ], TINY_ANCHORS),
    "yolov4-tiny": (4, [
        conv(3, 32, 2), conv(3, 64, 2), *csp(64), POOL, *csp(128), POOL, *csp(256), POOL,
        conv(3, 512), *squeezed(512, 1), *output(3, 4, 5, reach=1.05),                       # 13×13
        route(-4), conv(1, 128), UP, route(-1, 23), conv(3, 256), *output(1, 2, 3, reach=1.05),
    ], TINY_ANCHORS),
}

# Small heads in the manner of each version. Rows 0, 1 and 2 are a backbone's maps at strides of 8, 16 and 32.
HEADS: dict[str, Table] = {
    "yolov2": [
        *squeezed(256, 1), route(1), conv(1, 32), REORG, route(-1, -4), conv(3, 192), *output(0, 1, 2, 3, 4),
    ],
    "yolov3": [
        conv(1, 128), conv(3, 128), conv(3, 128), *output(6, 7, 8),
        route(-4), UP, route(-1, 1), conv(1, 96), conv(3, 96), conv(3, 96), *output(3, 4, 5),
        route(-4), UP, route(-1, 0), conv(1, 64), conv(3, 64), conv(3, 64), *output(0, 1, 2),
    ],
    "yolov4-tiny": [
        conv(1, 128), *csp(128), conv(1, 128), conv(3, 128), *output(3, 4, 5, reach=1.05),
        route(-4), UP, route(-1, 1), conv(1, 96), conv(3, 128), *output(0, 1, 2, reach=1.05),
    ],
}
# fmt: on


def design(name: str, size: int = 416, width: float = 1.0, anchors: Sizes | None = None) -> GraphDesign:
    """One of the NETWORKS. Like Darknet, v2 and v3 keep an image's shape between grey bars, and v4 stretches it."""
    version, table, _ = NETWORKS[name]
    return GraphDesign(
        **_settings(name, table, size, width, anchors), resize="darknet" if version == 4 else "letterbox"
    )


def on_backbone(
    name: str,
    backbone: str,
    size: int = 416,
    width: float = 1.0,
    anchors: Sizes | None = None,
    ignore: float | None = None,
) -> PyramidDesign:
    """One of the HEADS on a timm backbone. Unless it is given, `ignore` is that version's."""
    design = PyramidDesign(**_settings(name, [GIVEN] * 3 + HEADS[name], size, width, anchors), backbone=backbone)
    return design if ignore is None else replace(design, ignore=ignore)


def _settings(name: str, table: Table, size: int, width: float, anchors: Sizes | None) -> dict[str, Any]:
    version, _, published = NETWORKS[name]
    if anchors is None:
        anchors = [(w * min(1, size / 416), h * min(1, size / 416)) for w, h in published]
    check_width(width)
    layers = [replace(row, filters=8 * max(1, round(row.filters * width / 8))) if row.filters else row for row in table]
    return {"version": version, "layers": layers, "anchors": anchors, "size": size, "ignore": IGNORE[version]}

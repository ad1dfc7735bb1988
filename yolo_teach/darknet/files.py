"""A whole Darknet model: its .weights, with the .cfg and .names that go with them."""

from pathlib import Path
from typing import NamedTuple, TypeGuard

from ..data.fetch import Remote
from ..data.voc import VOC_CLASSES
from ..errors import InputError
from ..models.graph import GraphDesign
from ..models.layers import LayerDesign
from ..models.network import Design, Network
from ..system.files import atomically, read_lines
from ..system.outputs import own_files
from .cfg import read_cfg
from .weights import read_weights, write_weights
from .write_cfg import cfg_text

PJREDDIE, HANK = "https://data.pjreddie.com/files/", "https://github.com/hank-ai/darknet/releases/download/v2.0/"
ALEXEY = "https://github.com/AlexeyAB/darknet/releases/download/darknet_yolo_v4_pre/"
COCO_CLASSES = tuple(read_lines(Path(__file__).with_name("coco.names")))


class Published(NamedTuple):
    architecture: str
    classes: tuple[str, ...]
    remote: Remote
    B: int = 2
    size: int | None = None  # if its cfg differs from our table


def _remote(name: str, size: int, sha256: str | None, *folders: str) -> Remote:
    return Remote(name, tuple(folder + name for folder in folders), size, sha256)


PUBLISHED = {
    "darknet-v1": Published(
        "yolov1-local",
        VOC_CLASSES,
        Remote(
            "darknet-v1.weights",
            ("https://web.archive.org/web/20170124044651id_/http://pjreddie.com/media/files/yolov1.weights",),
            777018888,
            "624895936c71a41b967fd851a8fbc0fd5c88bcb9f8346b9834ad2cf605826319",
        ),
    ),
    "darknet-v1-b3": Published(
        "yolov1-local",
        VOC_CLASSES,
        Remote(
            "darknet-v1-b3.weights",
            (f"{PJREDDIE}yolov1/yolov1.weights",),
            789312988,
            "df414df832ed10e3f2788df1e0e0ae573976573b97b5eec2c824ab9e5a8ae6d6",
        ),
        B=3,
    ),
    "darknet-v2": Published("yolov2", VOC_CLASSES, _remote("yolov2-voc.weights", 202704264, None, PJREDDIE)),
    "darknet-v2-tiny": Published(
        "yolov2-tiny", VOC_CLASSES, _remote("yolov2-tiny-voc.weights", 63471556, None, PJREDDIE)
    ),
    "darknet-v3": Published(
        "yolov3",
        COCO_CLASSES,
        _remote("yolov3.weights", 248007048, "523e4e69e1d015393a1b0a441cef1d9c7659e3eb2d7e15f793f060a21b32f297", HANK),
        size=608,
    ),
    "darknet-v3-tiny": Published(
        "yolov3-tiny",
        COCO_CLASSES,
        _remote(
            "yolov3-tiny.weights", 35434956, "dccea06f59b781ec1234ddf8d1e94b9519a97f4245748a7d4db75d5b7080a42c", HANK
        ),
    ),
    "darknet-v4-tiny": Published(
        "yolov4-tiny",
        COCO_CLASSES,
        _remote(
            "yolov4-tiny.weights",
            24251276,
            "cf9fbfd0f6d4869b35762f56100f50ed05268084078805f0e7989efe5bb8ca87",
            HANK,
            ALEXEY,
        ),
    ),
}
# The first layers of yolov1, yolov3 and yolov4-tiny. No hash of them is published.
BACKBONES = {
    "darknet-imagenet": _remote("extraction.conv.weights", 89721616, None, PJREDDIE),
    "darknet-53": _remote("darknet53.conv.74", 162482580, None, PJREDDIE),
    "darknet-v4-tiny-29": _remote("yolov4-tiny.conv.29", 19789716, None, ALEXEY),
}


def read_darknet(weights: Path, cfg: Path | None, names: Path | None) -> tuple[Network, tuple[str, ...]]:
    """A .cfg or .names that is not given is looked for beside the weights.

    With no names, 20 classes are VOC's and 80 are COCO's.
    """
    beside = weights.with_suffix(".names")
    cfg = cfg or weights.with_suffix(".cfg")
    names = names or (beside if beside.exists() else None)
    if not cfg.exists():
        raise InputError(f"{cfg}: no such file. A .weights file holds only numbers; name its network with --cfg")
    design, grid = read_cfg(cfg)
    if names:
        classes = tuple(read_lines(names))
        if not len(classes) == len(set(classes)) == grid.C:
            raise InputError(f"{names} must have {grid.C} different names, a line each, as {cfg} has classes={grid.C}")
    else:
        classes = {20: VOC_CLASSES, 80: COCO_CLASSES}.get(grid.C) or tuple(f"class {c}" for c in range(grid.C))
    network = design.build(grid, blank=True)
    read_weights(weights, network.body)
    return network, classes


def is_darknet_design(design: Design) -> TypeGuard[LayerDesign | GraphDesign]:
    """Whether it is made from a table of Darknet's layers alone."""
    return isinstance(design, LayerDesign | GraphDesign)


def write_darknet(network: Network, classes: tuple[str, ...], weights: Path) -> list[Path]:
    """Write the .weights, and beside them the .cfg and .names. No file of the user's is replaced."""
    if not is_darknet_design(network.design):
        raise InputError("Darknet cannot run a timm backbone; only networks made from a table of layers export")
    texts = {
        weights.with_suffix(".cfg"): cfg_text(network.design, network.grid),
        weights.with_suffix(".names"): "".join(f"{name}\n" for name in classes),
    }
    with own_files(weights, *texts):
        write_weights(weights, network.body)
        for path, text in texts.items():
            with atomically(path) as partial:
                partial.write_text(text, encoding="utf-8", newline="\n")
    return [weights, *texts]

"""A whole Darknet model: its .weights, with the .cfg and .names that go with them."""

from pathlib import Path

from ..data.fetch import Remote
from ..data.voc import VOC_CLASSES
from ..errors import InputError
from ..files import atomically, read_lines
from ..models.layers import LayerDesign
from ..models.network import Network
from .cfg import cfg_text, read_cfg
from .weights import read_weights, write_weights

# The original weights, each with its B. Both are for the network that we call yolov1-local, and for VOC's classes.
PUBLISHED = {
    "darknet-v1": (
        2,
        Remote(
            "darknet-v1.weights",
            ("https://web.archive.org/web/20170124044651id_/http://pjreddie.com/media/files/yolov1.weights",),
            777018888,
            "624895936c71a41b967fd851a8fbc0fd5c88bcb9f8346b9834ad2cf605826319",
        ),
    ),
    "darknet-v1-b3": (
        3,
        Remote(
            "darknet-v1-b3.weights",
            ("https://data.pjreddie.com/files/yolov1/yolov1.weights",),
            789312988,
            "df414df832ed10e3f2788df1e0e0ae573976573b97b5eec2c824ab9e5a8ae6d6",
        ),
    ),
}
# Darknet's first twenty convolutions, with batch norm, after ImageNet. No hash of it is published.
IMAGENET_BACKBONE = Remote(
    "extraction.conv.weights", ("https://data.pjreddie.com/files/extraction.conv.weights",), 89721616
)


def read_darknet(weights: Path, cfg: Path | None, names: Path | None) -> tuple[Network, tuple[str, ...]]:
    """A .cfg or .names that is not given is looked for beside the weights. With no names, 20 classes are VOC's."""
    beside = weights.with_suffix(".names")
    cfg, names = cfg or weights.with_suffix(".cfg"), names or (beside if beside.exists() else None)
    if not cfg.exists():
        raise InputError(f"{cfg}: no such file. A .weights file holds only numbers; name its network with --cfg")
    design, grid = read_cfg(cfg)
    if names:
        classes = tuple(read_lines(names))
        if not len(classes) == len(set(classes)) == grid.C:
            raise InputError(f"{names} must have {grid.C} different names, a line each, as {cfg} has classes={grid.C}")
    else:
        classes = VOC_CLASSES if len(VOC_CLASSES) == grid.C else tuple(f"class {c}" for c in range(grid.C))
    network = design.build(grid, blank=True)
    read_weights(weights, network.body)
    return network, classes


def write_darknet(network: Network, classes: tuple[str, ...], weights: Path) -> list[Path]:
    """Write the .weights, and beside them the .cfg and .names. None of the three may exist yet."""
    if not isinstance(network.design, LayerDesign):
        raise InputError("Darknet cannot run a timm backbone; only networks made from a table of layers export")
    texts = {
        weights.with_suffix(".cfg"): cfg_text(network.design, network.grid),
        weights.with_suffix(".names"): "".join(f"{name}\n" for name in classes),
    }
    for path in (weights, *texts):
        if path.exists():
            raise InputError(f"{path} exists already; choose another name")
    write_weights(weights, network.body)
    for path, text in texts.items():
        with atomically(path) as partial:
            partial.write_text(text, encoding="utf-8", newline="\n")
    return [weights, *texts]

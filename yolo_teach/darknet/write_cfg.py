"""Write the .cfg that `read_cfg` reads as a given network."""

from collections.abc import Iterable, Mapping

from ..errors import InputError
from ..grid import Grid
from ..models.graph import GraphDesign
from ..models.layers import Layer, LayerDesign


def cfg_text(design: LayerDesign | GraphDesign, grid: Grid, trainer: Mapping[str, object] | None = None) -> str:
    """It is set up for inference, unless there are settings for Darknet's `trainer`."""
    width, height = design.input_size
    net = {"width": width, "height": height, "channels": 3, **(trainer or {"batch": 1, "subdivisions": 1})}
    if isinstance(design, GraphDesign):
        net["letter_box"] = int(design.resize == "letterbox")
        rows = [_output(each, design, grid) if each.mask else _layer(each, width) for each in design.table(grid)]
    else:
        about = {"side": grid.S, "num": grid.B, "classes": grid.C, "coords": 4, "sqrt": 1, "softmax": 0}
        loss = {"rescore": 1, "coord_scale": 5, "object_scale": 1, "noobject_scale": 0.5, "class_scale": 1}
        rows = [*(_layer(each, width) for each in design.table(grid)), _section("detection", **about, **loss)]
    return "\n".join([_section("net", **net), *rows])


def _layer(layer: Layer, size: int) -> str:
    weighted = {"activation": layer.activation, **({"batch_normalize": 1} if layer.batch_norm else {})}
    window, groups = (
        {"size": layer.kernel, "stride": layer.stride},
        {"groups": layer.groups} if layer.groups > 1 else {},
    )
    match layer.kind:
        case "conv" | "local":
            name = "convolutional" if layer.kind == "conv" else "local"
            return _section(name, filters=layer.filters, **window, pad=int(layer.padded), **groups, **weighted)
        case "dense":
            return _section("connected", output=layer.filters, **weighted)
        case "pool":
            return _section("maxpool", **window)
        case "dropout":
            return _section("dropout", probability=layer.probability)
        case "centre":
            return _section("crop", crop_width=size, crop_height=size, flip=0)
        case "route":
            return _section("route", layers=_listed(layer.sources), **(groups and {**groups, "group_id": layer.part}))
        case "shortcut":
            return _section("shortcut", **{"from": _listed(layer.sources)}, activation=layer.activation)
        case "upsample" | "reorg":
            return _section(layer.kind, stride=layer.stride)
    raise InputError(f"a layer of the kind {layer.kind} cannot be exported")


def _output(layer: Layer, design: GraphDesign, grid: Grid) -> str:
    about = {"classes": grid.C, "num": len(design.anchors), "jitter": 0.3}
    if design.version == 2:  # its anchors are counted in cells
        anchors = design.layout(grid)
        columns, rows, _, _ = anchors.scales[0]
        sides = _listed(side for w, h in anchors.unit_sizes for side in (w * columns, h * rows))
        loss = {"bias_match": 1, "rescore": 1, "object_scale": 5, "thresh": design.ignore}
        return _section("region", anchors=sides, **about, coords=4, softmax=1, **loss)
    sides = _listed(side for anchor in design.anchors for side in anchor)
    later = {"scale_x_y": layer.reach, "iou_loss": "ciou", "iou_normalizer": 0.07} if design.version == 4 else {}
    return _section("yolo", mask=_listed(layer.mask), anchors=sides, **about, ignore_thresh=design.ignore, **later)


def _section(name: str, /, **options: object) -> str:
    return "".join([f"[{name}]\n", *(f"{key}={value}\n" for key, value in options.items())])


def _listed(numbers: Iterable[float]) -> str:
    return ",".join(f"{number:.9g}" for number in numbers)

"""Read Darknet's .cfg. Whatever could change the result and is not supported is refused by name."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError
from ..grid import Grid
from ..models.graph import GraphDesign
from ..models.layers import ACTIVATIONS, Layer, LayerDesign, walk
from ..models.network import Resize
from ..system.files import read_text

# Settings for Darknet's own trainer. They are no part of the network, and our trainer has its recipes.
TRAINER_OPTIONS = {
    "net": "batch subdivisions momentum decay learning_rate policy steps scales max_batches burn_in power "
    "saturation exposure hue angle aspect flip blur gaussian_noise mosaic mosaic_bound cutmix mixup max_crop min_crop "
    "sgdr_cycle sgdr_mult ema_alpha adam B1 B2 eps label_smooth_eps use_cuda_graph optimized_memory max_chart_loss "
    "workspace_size_limit_MB adversarial_lr attention loss_scale resize_step",
    "convolutional": "stopbackward learning_rate dont_update train_only_bn",
    "maxpool": "stopbackward",
    "dropout": "dropblock dropblock_size_abs dropblock_size_rel",
    "region": "bias_match jitter rescore object_scale noobject_scale class_scale coord_scale absolute random "
    "max resize",
    "yolo": "jitter truth_thresh random resize max cls_normalizer iou_normalizer obj_normalizer iou_thresh max_delta "
    "nms_kind beta_nms counters_per_class label_smooth_eps objectness_smooth focal_loss iou_thresh_kind",
    "crop": "flip angle saturation exposure",
    "detection": "rescore jitter object_scale noobject_scale class_scale coord_scale",
}
ALIASES = {"network": "net", "conv": "convolutional", "max": "maxpool", "conn": "connected"}


@dataclass
class Section:
    """A [name] and its options. Reading an option takes it out, so whatever is left was not understood."""

    name: str
    line: int
    options: dict[str, str] = field(default_factory=dict)

    def error(self, message: str) -> InputError:
        return InputError(f"[{self.name}] at line {self.line}: {message}")

    def whole(self, key: str, default: int, *allowed: int) -> int:
        """A whole number: one of those allowed, or with none given any that is positive."""
        text = self.options.pop(key, str(default))
        if not (text.isdecimal() and len(text) < 10 and (int(text) in allowed if allowed else int(text) > 0)):
            raise self.error(
                f"{key}={text} is not supported; it must be {' or '.join(map(str, allowed)) or 'from 1 up'}"
            )
        return int(text)

    def numbers(self, key: str, default: str, least: float, most: float) -> list[float]:
        text = self.options.pop(key, default)
        with suppress(ValueError):
            values = [float(each) for each in text.rstrip(",").split(",")]
            if all(least <= each <= most for each in values):
                return values
        raise self.error(f"{key}={text:.80} must be from {least:g} to {most:g}")

    def rows(self, key: str, default: str = "") -> tuple[int, ...]:
        values = self.numbers(key, default, -1e4, 1e4)
        if not all(each.is_integer() for each in values):
            raise self.error(f"{key} must be whole numbers")
        return tuple(map(int, values))

    def activation(self, default: str = "logistic") -> str:
        name = self.options.pop("activation", default)
        if name not in ACTIVATIONS:
            raise self.error(f"activation={name} is not supported")
        return name

    def finish(self) -> None:
        unknown = [key for key in self.options if key not in TRAINER_OPTIONS.get(self.name, "").split()]
        if unknown:
            raise self.error(f"the option {unknown[0]} is not supported")


def read_cfg(path: Path) -> tuple[LayerDesign | GraphDesign, Grid]:
    text = read_text(path, max_megabytes=1)
    try:
        return _network(_sections(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _sections(text: str) -> list[Section]:
    sections: list[Section] = []
    for number, raw in enumerate(text.splitlines(), start=1):
        line = "".join(raw.partition("#")[0].split())
        key, equals, value = line.partition("=")
        if not line or line.startswith(";"):
            continue
        if line.startswith("[") and line.endswith("]"):
            sections.append(Section(ALIASES.get(line[1:-1], line[1:-1]), number))
        elif not (sections and equals):
            raise InputError(f"line {number} is neither a [section] nor an option=value within one")
        else:
            sections[-1].options.setdefault(key, value)  # of two, Darknet takes the first
    return sections


def _network(sections: list[Section]) -> tuple[LayerDesign | GraphDesign, Grid]:
    if not sections or sections[0].name != "net":
        raise InputError("a Darknet cfg starts with [net]")
    net, *rest = sections
    net.whole("channels", 0, 3)
    if rest and rest[-1].name == "detection":
        return _with_grid(net, rest[:-1], rest[-1])
    if not any(section.name in ("region", "yolo") for section in rest):
        raise InputError("a detector's cfg has a [detection], [region] or [yolo] at its end")
    return _with_anchors(net, rest)


def _with_anchors(net: Section, sections: list[Section]) -> tuple[GraphDesign, Grid]:
    width = net.whole("width", 0)
    height = net.whole("height", 0)
    outputs = []
    layers: list[Layer] = []
    for section in sections:
        if section.name in ("region", "yolo"):
            outputs.append(_output(section, layers, width, height))
        else:
            layers.append(_layer(section, width))
    if len({each[:3] for each in outputs}) > 1:
        raise InputError(
            "its outputs differ in their classes, their anchors or their kind; is one of them not updated?"
        )
    C, anchors, version, ignore = outputs[0]
    resize: Resize = "letterbox" if net.whole("letter_box", int(version < 4), 0, 1) else "darknet"
    net.finish()
    shape = {"size": width, "height": None if height == width else height}
    design = GraphDesign(version=version, layers=tuple(layers), anchors=anchors, ignore=ignore, resize=resize, **shape)  # type: ignore[arg-type]
    return design, Grid(C=C)


def _output(
    section: Section, layers: list[Layer], width: int, height: int
) -> tuple[int, tuple[tuple[float, float], ...], int, float]:
    """Add a [region] or [yolo] to the layers. Returns its classes, anchors, version and the IoU that it ignores."""
    C, count, sides = section.whole("classes", 20), section.whole("num", 1), section.numbers("anchors", "", 1e-3, 1e4)
    if len(sides) != 2 * count:
        raise section.error(f"num={count} needs {2 * count} numbers in anchors, and there are {len(sides)}")
    mask = tuple(range(count))
    reach = across = down = 1.0
    if section.name == "region":
        section.whole("coords", 4, 4)
        section.whole("softmax", 0, 1)
        version = 2
        ignore = section.numbers("thresh", "0.5", 0, 1)[0]
        across, down = (
            side / walk(layers, side)[-1][1] if layers else 1 for side in (width, height)
        )  # it counts in cells
    else:
        section.whole("new_coords", 0, 0)
        mask, reach = (
            section.rows("mask") if "mask" in section.options else mask,
            section.numbers("scale_x_y", "1", 1, 4)[0],
        )
        version = 3 if section.options.pop("iou_loss", "mse") == "mse" and reach == 1 else 4
        ignore = section.numbers("ignore_thresh", "0.5", 0, 1)[0]
    section.finish()
    if not layers or layers[-1].kind != "conv" or layers[-1].filters != len(mask) * (5 + C):
        raise section.error(
            f"it must follow a [convolutional] with filters={len(mask) * (5 + C)}: {len(mask)} × (5 + {C} classes)"
        )
    layers[-1:] = replace(layers[-1], filters=0), Layer("output", mask=mask, reach=reach)
    return C, tuple((w * across, h * down) for w, h in zip(sides[::2], sides[1::2], strict=True)), version, ignore


def _with_grid(net: Section, sections: list[Section], detection: Section) -> tuple[LayerDesign, Grid]:
    size = net.whole("width", 0)
    net.whole("height", 0, size)
    net.finish()
    for section in sections:
        if section.name in ("route", "shortcut"):
            raise section.error("this kind of layer is not supported in a YOLOv1 network")
    layers = [_layer(section, size) for section in sections]
    grid = Grid(detection.whole("side", 7), detection.whole("num", 1), detection.whole("classes", 1))
    detection.whole("coords", 1, 4)
    detection.whole("sqrt", 0, 1)
    detection.whole("softmax", 0, 0)
    detection.finish()

    design = LayerDesign(layers=tuple(layers[:-1]), size=size)
    if layers[-1:] != [design.table(grid)[-1]]:
        raise detection.error(f"it must follow a [connected] with output={math.prod(grid.shape)} and activation=linear")
    return design, grid


def _layer(section: Section, size: int) -> Layer:
    whole = section.whole
    match section.name:
        case "convolutional":
            shape = whole("size", 1), whole("filters", 1), whole("stride", 1)
            padded, norm = bool(whole("pad", 0, 0, 1)), bool(whole("batch_normalize", 0, 0, 1))
            layer = Layer("conv", *shape, padded, norm, section.activation(), groups=whole("groups", 1))
        case "local":  # Darknet pads this one by one pixel, which is half a kernel only for 3×3
            padded = bool(whole("pad", 0, 0, 1))
            kernel = whole("size", 1, 3) if padded else whole("size", 1)
            layer = Layer("local", kernel, whole("filters", 1), whole("stride", 1), padded, False, section.activation())
        case "connected":
            norm = bool(whole("batch_normalize", 0, 0, 1))
            layer = Layer("dense", filters=whole("output", 1), batch_norm=norm, activation=section.activation())
        case "maxpool":
            stride = whole("stride", 1)
            layer = Layer("pool", whole("size", stride), stride=stride)
        case "dropout":
            layer = Layer("dropout", probability=section.numbers("probability", "0.5", 0, 0.999)[0])
        case "route":
            groups = whole("groups", 1)
            layer = Layer(
                "route",
                sources=section.rows("layers"),
                groups=groups,
                part=whole("group_id", 0, *range(min(groups, 64))),
            )
        case "shortcut":
            layer = Layer("shortcut", sources=section.rows("from"), activation=section.activation("linear"))
            if layer.sources[1:]:
                raise section.error("a shortcut from several layers is not supported")
        case "upsample":
            layer = Layer("upsample", stride=whole("stride", 2))
        case "reorg":
            layer = Layer("reorg", stride=whole("stride", 1))
        case "crop":  # of the whole image, as in the cfgs of 2015: all that remains is its change of range
            whole("crop_width", 1, size)
            whole("crop_height", 1, size)
            layer = Layer("centre")
        case _:
            raise section.error("this kind of layer is not supported")
    section.finish()
    return layer

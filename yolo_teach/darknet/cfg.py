"""Read and write Darknet's .cfg. Whatever could change the result and is not supported is refused by name."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..files import read_text
from ..grid import Grid
from ..models.layers import ACTIVATIONS, Layer, LayerDesign

# Settings for Darknet's own trainer. They are no part of the network, and our trainer has its recipes.
TRAINER_OPTIONS = {
    "net": "batch subdivisions momentum decay learning_rate policy steps scales max_batches burn_in power "
    "saturation exposure hue angle aspect",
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

    def activation(self) -> str:
        if (name := self.options.pop("activation", "logistic")) not in ACTIVATIONS:
            raise self.error(f"activation={name} is not supported")
        return name

    def finish(self) -> None:
        if unknown := [key for key in self.options if key not in TRAINER_OPTIONS.get(self.name, "").split()]:
            raise self.error(f"the option {unknown[0]} is not supported")


def read_cfg(path: Path) -> tuple[LayerDesign, Grid]:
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


def _network(sections: list[Section]) -> tuple[LayerDesign, Grid]:
    if not sections or sections[0].name != "net":
        raise InputError("a Darknet cfg starts with [net]")
    net, *rest = sections
    size = net.whole("width", 0)
    net.whole("height", 0, size)
    net.whole("channels", 0, 3)
    net.finish()

    detection = rest.pop() if rest and rest[-1].name == "detection" else None
    layers = [_layer(section, size) for section in rest]
    if detection is None:
        raise InputError("a YOLOv1 cfg ends with [detection]")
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
            layer = Layer("conv", *shape, padded, norm, section.activation())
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
            layer = Layer("dropout", probability=_probability(section))
        case "crop":  # of the whole picture, as in the cfgs of 2015: all that remains is its change of range
            whole("crop_width", 1, size)
            whole("crop_height", 1, size)
            layer = Layer("centre")
        case _:
            raise section.error("this kind of layer is not supported")
    section.finish()
    return layer


def _probability(section: Section) -> float:
    text = section.options.pop("probability", "0.5")
    try:
        if 0 <= float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise section.error(f"probability={text} is not from 0 to below 1")


def cfg_text(design: LayerDesign, grid: Grid) -> str:
    """The cfg that `read_cfg` reads as this network, set up for inference."""

    def section(name: str, **options: object) -> str:
        return "".join([f"[{name}]\n", *(f"{key}={value}\n" for key, value in options.items())])

    sections = [section("net", batch=1, subdivisions=1, width=design.size, height=design.size, channels=3)]
    for layer in design.table(grid):
        weighted = {"activation": layer.activation, **({"batch_normalize": 1} if layer.batch_norm else {})}
        window = {"size": layer.kernel, "stride": layer.stride}
        match layer.kind:
            case "conv" | "local":
                name = "convolutional" if layer.kind == "conv" else "local"
                sections.append(section(name, filters=layer.filters, **window, pad=int(layer.padded), **weighted))
            case "dense":
                sections.append(section("connected", output=layer.filters, **weighted))
            case "pool":
                sections.append(section("maxpool", **window))
            case "dropout":
                sections.append(section("dropout", probability=layer.probability))
            case "centre":
                sections.append(section("crop", crop_width=design.size, crop_height=design.size, flip=0))
            case _:
                raise InputError(f"a layer of the kind {layer.kind} cannot be exported")
    loss = {"rescore": 1, "coord_scale": 5, "object_scale": 1, "noobject_scale": 0.5, "class_scale": 1}
    sections.append(section("detection", side=grid.S, num=grid.B, classes=grid.C, coords=4, sqrt=1, softmax=0, **loss))
    return "\n".join(sections)

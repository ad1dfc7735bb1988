"""Where models come from: `load` a trained one, or `create` an untrained one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..darknet.files import BACKBONES, PUBLISHED, read_darknet
from ..darknet.weights import read_weights
from ..data.dataset import Dataset
from ..data.fetch import fetch
from ..data.reading import data_home
from ..data.voc import VOC_CLASSES
from ..errors import InputError
from ..grid import Grid
from ..inference.detector import Detector
from ..inference.model import Model
from ..models.checkpoint import Checkpoint, blame
from ..models.graph import AnchorDesign, GraphDesign
from ..models.layers import LayerDesign
from ..models.network import Design, Folder, Network
from ..presets import design_for
from ..system.devices import choose_device, one_thread_at_a_time
from ..system.files import lock_for
from ..training.recipe import Recipe

WEIGHTS = Path(__file__).parents[1] / "weights"
File = str | os.PathLike[str]


def load(
    model: File = "voc",
    *,
    cfg: File | None = None,
    names: File | None = None,
    device: str | None = None,
    backbone: Folder = None,
    size: int | None = None,
) -> Detector:
    """A trained detector: by name, from a checkpoint or a run's folder, or from Darknet's .weights.

    `cfg` and `names` go with a .weights file. `backbone` is a folder that holds a timm backbone's
    model.safetensors, for use without the internet. A network with anchors can be given another input `size`.
    """
    path, where, trained_on = _find(model), choose_device(device), frozenset[str]()
    if (cfg or names) and (path.suffix == ".safetensors" or model in PUBLISHED):
        raise InputError(f"{model} brings its own network and class names; a cfg and names go with a .weights file")
    if model in PUBLISHED:
        architecture, classes, _, B, own_size = PUBLISHED[str(model)]
        design = design_for(architecture, **({"size": own_size} if own_size else {}))
        read_weights(path, (network := design.build(Grid(B=B, C=len(classes)), blank=True)).body)
    elif cfg or path.suffix == ".weights":
        network, classes = read_darknet(path, Path(cfg) if cfg else None, Path(names) if names else None)
    else:
        checkpoint = Checkpoint.read(path)
        with blame(path), torch.random.fork_rng(devices=[]):
            if isinstance(checkpoint.design, LayerDesign) and checkpoint.design.classifier:
                raise InputError("this is a classifier; train a detector from it with --start-from")
            network = checkpoint.design.build(checkpoint.grid, blank=True, backbone_folder=backbone)
            network.body.load_state_dict(checkpoint.weights, assign=True)
        classes, trained_on = checkpoint.classes, checkpoint.trained_on
    if size not in (None, network.design.size):
        network.design = _resized(network, size or 0)
    with one_thread_at_a_time(where):
        network.to(where)
    return Detector(network.eval(), classes, str(model), trained_on, fast=True)


def create(
    model: str | Design,
    classes: Sequence[str] = VOC_CLASSES,
    *,
    S: int = 7,
    B: int | None = None,
    seed: int = 0,
    device: str | None = None,
    backbone: Folder = None,
    anchors_from: Dataset | None = None,
    **changes: Any,
) -> Detector:
    """An untrained detector. `changes` are settings of its architecture, such as `size`, `width` and `batch_norm`.

    With `anchors_from`, the anchors of a network that has any are clustered from that data's boxes.
    """
    grid = Grid(S, (3 if model == "yolov1-local" else 2) if B is None else B, len(classes))
    design, name = (
        (design_for(model, **changes), model) if isinstance(model, str) else (replace(model, **changes), "own design")
    )
    if not design.has_grid and (grid.S, grid.B) != (7, 2):
        raise InputError(f"{name} has no grid like YOLOv1's, so S and B cannot be set")
    if anchors_from and isinstance(design, AnchorDesign):
        design = design.fitted_to(anchors_from)
    return Detector(_untrained(design, grid, seed, device, backbone), tuple(classes), name)


def create_classifier(
    model: str, classes: Sequence[str], *, seed: int = 0, device: str | None = None, **changes: Any
) -> Model:
    """The early layers of an architecture as an untrained classifier: the paper's first stage."""
    design = design_for(model, classifier=True, **changes)
    return Model(_untrained(design, Grid(1, 1, len(classes)), seed, device), tuple(classes), model)


def load_run(folder: File, *, device: str | None = None, backbone: Folder = None) -> tuple[Detector, Recipe]:
    """A run's detector and recipe. With them, `train` finishes it as it was begun, whatever the presets are now."""
    path = Path(folder).expanduser() / "last.safetensors"
    detector = load(path, device=device, backbone=backbone)
    with blame(path):
        settings = Checkpoint.read(path).run["settings"]
        detector.origin = settings["model"]
        return detector, Recipe.from_settings(settings)


def start_from(model: Model, source: File) -> int:
    """Give a model the first layers of another, and return how many.

    `source` is a checkpoint or a run's folder, a Darknet backbone's file, or the name of either.
    """
    path = _find(source)
    if path.suffix == ".safetensors" or source in PUBLISHED:
        checkpoint = load(source, device="cpu").checkpoint() if source in PUBLISHED else Checkpoint.read(path)
        if not (layers := model.take_first_layers(checkpoint.weights)):
            raise InputError(
                f"not even the first layer of {source} fits; the architecture, width and batch norm must agree"
            )
        model.trained_on |= checkpoint.trained_on
    elif isinstance(model.network.design, LayerDesign | GraphDesign):
        layers = read_weights(path, model.network.body, partial=True)
    else:
        raise InputError(f"Darknet's weights do not fit {model.origin}, which has a timm backbone")
    model.origin += f" from {source}"
    return layers


def with_classes(detector: Detector, classes: Sequence[str], seed: int = 0, backbone: Folder = None) -> Detector:
    """A trained detector, ready to learn these classes. If they are not its own, the last layer is resized to suit."""
    if set(classes) == set(detector.classes):
        return detector
    old = detector.network
    network = _untrained(old.design, Grid(old.grid.S, old.grid.B, len(classes)), seed, str(old.device), backbone)
    fresh = network.body.state_dict()
    network.body.load_state_dict(
        {
            name: tensor if tensor.shape == fresh[name].shape else fresh[name]
            for name, tensor in old.body.state_dict().items()
        }
    )
    return Detector(network, tuple(classes), detector.origin, detector.trained_on)


def _resized(network: Network, size: int) -> Design:
    """Convolutions take any size. The anchors keep their size in pixels, as in Darknet."""
    design = network.design
    if not isinstance(design, AnchorDesign):
        raise InputError(
            f"this network's weights fit only {design.size} pixels; only one with anchors takes another size"
        )
    design = replace(design, size=size, height=design.height and 32 * round(design.height * size / design.size / 32))
    design.layout(network.grid)
    return design


def _untrained(design: Design, grid: Grid, seed: int, device: str | None, backbone: Folder = None) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return design.build(grid, backbone_folder=backbone).to(choose_device(device))


def shipped() -> dict[str, Path]:
    """The weights that come with the package, by name."""
    return {path.stem: path for path in sorted(WEIGHTS.glob("*.safetensors"))}


def _find(model: File) -> Path:
    ours = shipped()
    remote = BACKBONES | {name: each.remote for name, each in PUBLISHED.items()}
    if isinstance(model, str) and model in ours:
        return ours[model]
    if isinstance(model, str) and model in remote:
        with lock_for(data_home() / "weights"):
            return fetch(remote[model], data_home() / "weights")
    path = Path(model).expanduser()
    path = path / "best.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: no such file, and no trained model of that name ({', '.join([*ours, *PUBLISHED])})")
    return path

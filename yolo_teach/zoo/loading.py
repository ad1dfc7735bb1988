"""Open a trained model."""

from pathlib import Path

import torch

from ..darknet.files import PUBLISHED, Published, read_darknet
from ..darknet.weights import read_weights
from ..errors import InputError
from ..grid import Grid
from ..inference.detector import Detector
from ..inference.model import Model
from ..models.checkpoint import Checkpoint, blame
from ..models.digest import weights_digest
from ..models.network import Folder, Network
from ..presets import design_for
from ..system.devices import choose_device, one_thread_at_a_time
from ..training.recipe import Recipe
from .names import BUILTIN, File, builtin_name, find_weights
from .own_program import load_in_order


def load(
    model: File = f"{BUILTIN}voc",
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
    path = find_weights(model)
    name = builtin_name(model)
    where = choose_device(device)
    if (cfg or names) and (path.suffix == ".safetensors" or name in PUBLISHED):
        raise InputError(f"{model} brings its own network and class names; a cfg and names go with a .weights file")

    trained_on = frozenset[str]()
    if name in PUBLISHED:
        network = _published(PUBLISHED[name], path)
        classes = PUBLISHED[name].classes
    elif cfg or path.suffix == ".weights":
        network, classes = read_darknet(path, Path(cfg) if cfg else None, Path(names) if names else None)
    else:
        checkpoint = Checkpoint.read(path)
        if not checkpoint.design.is_detector:
            raise InputError(f"{path}: this is only pretrained; train a detector from it with --start-from")
        network = _network(checkpoint, path, backbone)
        classes = checkpoint.classes
        trained_on = checkpoint.trained_on

    if size is not None and size != network.design.size:
        network.design = network.design.resized(size, network.grid)
    digest = weights_digest(network.body.state_dict())
    with one_thread_at_a_time(where):
        network.to(where)
    return Detector(network.eval(), classes, name or str(model), trained_on, fast=True, source_digest=digest)


def as_detector(model: Detector | File) -> Detector:
    """For a function that also takes a model's name, as the command line does."""
    return model if isinstance(model, Detector) else load(model)


def load_run(folder: File, *, device: str | None = None, backbone: Folder = None) -> tuple[Model, Recipe]:
    """A run's model and recipe. With them, `train` finishes it as it was begun, whatever the presets are now."""
    path = find_weights(Path(folder, "last.safetensors"))
    checkpoint = Checkpoint.read(path)
    network = _network(checkpoint, path, backbone).to(choose_device(device))
    kind = Detector if checkpoint.design.is_detector else Model
    with blame(path):
        settings = checkpoint.run["settings"]
        model = kind(network, checkpoint.classes, settings["model"], checkpoint.trained_on)
        model.source_digest = settings.get("starting weights")
        return model, Recipe.from_settings(settings)


def _published(published: Published, path: Path) -> Network:
    changes = {"size": published.size} if published.size else {}
    grid = Grid(B=published.B, C=len(published.classes))
    network = design_for(published.architecture, **changes).build(grid, blank=True)
    read_weights(path, network.body)
    return network


def _network(checkpoint: Checkpoint, path: Path, backbone: Folder) -> Network:
    with blame(path), torch.random.fork_rng(devices=[]):
        network = checkpoint.design.build(checkpoint.grid, blank=True, backbone_folder=backbone)
        if checkpoint.example is None:
            network.body.load_state_dict(checkpoint.weights, assign=True)
        else:
            load_in_order(network, checkpoint)
    return network

"""What a model's name stands for. A name that could mean two things is refused."""

import os
from pathlib import Path

from ..darknet.files import BACKBONES, PUBLISHED
from ..data.fetch import fetch
from ..data.locations import data_home
from ..errors import InputError
from ..presets import is_architecture
from ..system.files import lock_for

WEIGHTS = Path(__file__).parents[1] / "weights"
BUILTIN = "builtin:"  # before a name, it says that no file or folder is meant
File = str | os.PathLike[str]


def shipped() -> dict[str, Path]:
    """The weights that come with the package, by name."""
    return {path.stem: path for path in sorted(WEIGHTS.glob("*.safetensors"))}


def builtin_name(model: File, architectures: bool = False) -> str | None:
    """The name, if this is one of ours: of trained weights, or perhaps of an architecture. None for a path."""
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"a model is a name or a path, not a {type(model).__name__}")
    if not isinstance(model, str):
        return None
    name = model.removeprefix(BUILTIN)
    if not (name in shipped() or name in PUBLISHED or name in BACKBONES or (architectures and is_architecture(name))):
        return None
    if name == model and _weights_in(Path(name)).is_file():
        raise InputError(
            f"{name} is both a built-in model and one in this folder; write ./{name} for yours, or {BUILTIN}{name}"
        )
    return name


def find_weights(model: File) -> Path:
    """The file of a trained model, which is downloaded first if need be."""
    name = builtin_name(model)
    remotes = BACKBONES | {key: each.remote for key, each in PUBLISHED.items()}
    if name in remotes:
        with lock_for(data_home() / "weights"):
            return fetch(remotes[name], data_home() / "weights")
    if name:
        return shipped()[name]
    path = _weights_in(Path(model).expanduser())
    if not path.is_file():
        names = ", ".join([*shipped(), *PUBLISHED])
        raise InputError(f"{path}: no such file, and no trained model of that name ({names})")
    return path


def _weights_in(path: Path) -> Path:
    return path / "best.safetensors" if path.is_dir() else path

"""Pretrained backbones: timm's networks, with weights from the Hugging Face hub or from a folder."""

import logging
import math
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

import timm
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import interpolate

from ..errors import InputError
from .digest import weights_digest
from .network import Folder

log = logging.getLogger(__name__)
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)  # it warns of the classifier that we leave out


class Backbone(nn.Module):
    """RGB pixels [N, 3, size, size] from 0 to 1, to a map of features [N, channels, h, w]."""

    pace = 0.1  # if it is fine-tuned, then at this fraction of the learning rate: it has much to lose
    options: ClassVar[dict[str, Any]] = {"num_classes": 0}
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, pretrained: bool = True, folder: Folder = None) -> None:
        super().__init__()
        if name not in timm.list_pretrained():
            raise InputError(f"{name!r} is not the full name of a pretrained timm model, such as resnet18.a1_in1k")
        cfg: Any = timm.get_pretrained_cfg(name)
        options = {**self.options, **({"img_size": size} if cfg.fixed_input_size else {})}
        self.fingerprint = ""
        if pretrained:
            path = weights_file(name, folder)
            try:
                weights = load_file(path)
                self.fingerprint = weights_digest(weights)
                self.net = timm.create_model(name, True, pretrained_cfg_overlay={"state_dict": weights}, **options)
            except (SafetensorError, RuntimeError, KeyError) as error:
                raise InputError(f"{path}: damaged, or not {name}; get it again from {_url(name)}") from error
        else:
            self.net = timm.create_model(name, **options)
        if isinstance(self.net, timm.models.VGG):
            del self.net.pre_logits  # its two fully connected layers: 120 million weights that a detector never uses
        self.register_buffer("mean", torch.tensor(cfg.mean).view(3, 1, 1))
        self.register_buffer("std", torch.tensor(cfg.std).view(3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        net: Any = self.net
        features = net.forward_features((pixels - self.mean) / self.std)
        if features.ndim == 3:  # a transformer's tokens [N, tokens, channels]: the patches come last, row by row
            side = math.isqrt(features.shape[1] - getattr(net, "num_prefix_tokens", 0))
            return features[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        return features if features.shape[1] == net.num_features else features.permute(0, 3, 1, 2)


class Pyramid(Backbone):
    """Pixels to three maps, at strides of 8, 16 and 32. A transformer's, which are all one size, are resized.

    The layers that read maps at a stride of 4 or finer stay frozen: edges are edges, and they are the slowest.
    """

    pace = 0.3
    options: ClassVar[dict[str, Any]] = {"features_only": True}

    def __init__(self, name: str, size: int, pretrained: bool = True, folder: Folder = None) -> None:
        super().__init__(name, size, pretrained, folder)
        net: Any = self.net
        self.channels: list[int] = net.feature_info.channels()[-3:]
        self.early: list[nn.Module] = []

        def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            if inputs[0].ndim == 4 and inputs[0].shape[2] >= size // 4:
                self.early.append(module.requires_grad_(False))

        with ExitStack() as hooks, torch.no_grad():
            for module in (each for each in net.modules() if list(each.parameters(recurse=False))):
                hooks.enter_context(module.register_forward_pre_hook(note))
            net.eval()(torch.zeros(1, 3, size, size))

    def train(self, mode: bool = True) -> "Pyramid":
        super().train(mode)
        for module in self.early:
            module.eval()
        return self

    def forward(self, pixels: Tensor) -> list[Tensor]:  # type: ignore[override]
        height, width = pixels.shape[-2:]
        last_three = self.net((pixels - self.mean) / self.std)[-3:]
        maps = []
        for features, channels, stride in zip(last_three, self.channels, (8, 16, 32), strict=True):
            if features.shape[1] != channels:  # some networks put them last
                features = features.permute(0, 3, 1, 2)
            size = (height // stride, width // stride)
            if features.shape[-2:] != size:
                features = interpolate(features, size, mode="bilinear")
            maps.append(features)
        return maps


def weights_file(name: str, folder: Folder = None) -> Path:
    """The backbone's weights: in `folder` or $YOLO_TEACH_BACKBONE if given, else cached, else downloaded."""
    folder = folder or os.environ.get("YOLO_TEACH_BACKBONE")
    if folder:
        path = Path(folder).expanduser() / "model.safetensors"
        if not path.is_file():
            raise InputError(f"{path}: no such file; save it there from {_url(name)}")
        return path
    cached = try_to_load_from_cache(f"timm/{name}", "model.safetensors")
    if isinstance(cached, str):
        return Path(cached)
    log.warning("Downloading the backbone %s from the Hugging Face hub. This happens once.", name)
    try:
        return Path(hf_hub_download(f"timm/{name}", "model.safetensors"))
    except Exception as error:  # the hub's errors differ with its version and its HTTP library
        raise InputError(
            f"the backbone {name} is not on this computer and could not be downloaded ({type(error).__name__}). "
            f"Connect to the internet and try again. Or fetch {_url(name)} on another computer, put it in a folder "
            "here, and name that folder with --backbone or in the environment variable YOLO_TEACH_BACKBONE."
        ) from error


def _url(name: str) -> str:
    return f"https://huggingface.co/timm/{name}/resolve/main/model.safetensors"

"""Random views of a batch. The same move serves pixels and cached feature maps, on whatever device they are."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...boxes import area, intersection
from ...errors import InputError, check_fraction

MIN_VISIBLE = 0.3  # an object of which less than this fraction stays in view is no longer a target


class Views(NamedTuple):
    """How each of N images changes. A point p, measured from the image's middle, goes to scale × p + shift."""

    scale: Tensor  # [N, 2] along x and y; a negative x flips
    shift: Tensor  # [N, 2] in fractions of the image
    colour: Tensor  # [N, 2] factors for saturation and exposure
    paste: Tensor  # [N] below 1, which object of the next image is pasted in
    cut: Tensor = torch.ones(1, 2)  # [N, 2] where a mosaic's four parts meet; at (1, 1) the first is all there is

    def select(self, which: slice) -> "Views":
        return Views(*(each[which] for each in self))

    def to(self, device: torch.device) -> "Views":
        return Views(*(each.to(device) for each in self))

    def move(self, pixels: Tensor) -> Tensor:
        """Move pixels [N, channels, H, W]. What comes in from outside is zero."""
        backwards = torch.cat([torch.diag_embed(1 / self.scale), (-2 * self.shift / self.scale)[..., None]], dim=2)
        sources = functional.affine_grid(backwards, list(pixels.shape), align_corners=False)
        return functional.grid_sample(pixels, sources, align_corners=False)

    def join(self, pixels: Tensor) -> Tensor:
        """Mosaics [N, channels, H, W]: each image keeps its top left part, and the next three give the others."""
        if (self.cut == 1).all():
            return pixels
        N, _, height, width = pixels.shape
        cuts = (self.cut * self.cut.new_tensor([width, height])).round().long()
        joined = pixels.clone()
        for n, (x, y) in enumerate(cuts.tolist()):
            joined[n, :, :y, x:] = pixels[(n + 1) % N, :, :y, x:]
            joined[n, :, y:, :x] = pixels[(n + 2) % N, :, y:, :x]
            joined[n, :, y:, x:] = pixels[(n + 3) % N, :, y:, x:]
        return joined

    def join_boxes(self, unit_boxes: list[Tensor], labels: list[Tensor]) -> None:
        """Change both lists to follow `join`. A box is cut off at the edge of its part."""
        own_boxes = list(unit_boxes)
        own_labels = list(labels)
        for n in torch.where((self.cut < 1).any(dim=1))[0].tolist():
            x, y = self.cut[n].tolist()
            givers = [(n + k) % len(labels) for k in range(4)]
            parts = torch.tensor([[0, 0, x, y], [x, 0, 1, y], [0, y, x, 1], [x, y, 1, 1]])
            part = parts.repeat_interleave(torch.tensor([len(own_labels[k]) for k in givers]), dim=0)
            boxes = torch.cat([own_boxes[k] for k in givers])
            kept = intersection(boxes, part) > MIN_VISIBLE * area(boxes)
            unit_boxes[n] = boxes.clamp(part[:, :2].repeat(1, 2), part[:, 2:].repeat(1, 2))[kept]
            labels[n] = torch.cat([own_labels[k] for k in givers])[kept]

    def move_patches(self, maps: Tensor) -> Tensor:
        """Move features [N, side, side, channels] whole: a blend of two is not one that the backbone would give."""
        N, side = maps.shape[:2]
        columns, rows = self._sources(side).long().unbind(dim=1)  # [N, side] each
        outside = ((rows < 0) | (rows >= side))[:, :, None] | ((columns < 0) | (columns >= side))[:, None]
        first = side * side * torch.arange(N, device=maps.device)[:, None, None]
        taken = (first + side * rows[:, :, None] + columns[:, None]).masked_fill(outside, 0)
        return maps.flatten(0, 2).index_select(0, taken.flatten()).view_as(maps).mul_(~outside[..., None])

    def _sources(self, side: int) -> Tensor:
        """The old column and row [N, 2, side] that each new one shows."""
        middles = (torch.arange(side, device=self.scale.device) + 0.5) / side
        return (((middles - 0.5 - self.shift[..., None]) / self.scale[..., None] + 0.5) * side).floor()

    def recolour(self, pixels: Tensor) -> Tensor:
        """Scale the S and V of HSV in pixels [N, 3, H, W]. V is the largest channel, S how far the rest lie below."""
        saturation, exposure = self.colour.T[..., None, None, None]
        return pixels.amax(dim=1, keepdim=True).lerp(pixels, saturation).mul_(exposure).clamp_(0, 1)

    def move_boxes(self, unit_boxes: Tensor, image: Tensor, side: int | None = None) -> tuple[Tensor, Tensor]:
        """Move boxes [K, 4], each with its image [K]. Also says which of them [K] are still in view.

        With `side`, they follow `move_patches`, which repeats and skips whole patches.
        """
        corners = (unit_boxes.view(-1, 2, 2) - 0.5) * self.scale[image, None] + 0.5 + self.shift[image, None]
        moved = torch.cat([corners.amin(dim=1), corners.amax(dim=1)], dim=1)
        visible = moved.clamp(0, 1)
        in_view = area(visible) > MIN_VISIBLE * area(moved)
        if side:  # an edge goes to the fraction of the new patches that come from before it
            before = (unit_boxes.view(-1, 2, 2, 1) * side - self._sources(side)[image, None]).clamp(0, 1).mean(dim=-1)
            corners = torch.where(self.scale[image, None] < 0, 1 - before, before)
            visible = torch.cat([corners.amin(dim=1), corners.amax(dim=1)], dim=1)
        return visible, in_view & (area(visible) > 0)


@dataclass(frozen=True)
class Augmentation:
    """The limits of the random changes. A factor of 1.5 means anything from 1/1.5 to 1.5; the defaults do nothing."""

    zoom: float = 1.0
    stretch: float = 1.0  # a further factor for each axis on its own
    shift: float = 0.0  # as a fraction of the image
    flip: bool = False
    colour: float = 1.0  # saturation and exposure; cached features cannot be recoloured
    paste: float = 0.0  # the chance of an object from another image; meant for features, not pixels
    mosaic: float = 0.0  # the chance of an image made of four; for pixels only
    collage: float = 0.0  # the chance of an image made of many cuttings; for pixels only
    restyle: float = 0.0  # the chance of a copy that looks painted or drawn; each image has one, made beforehand
    dropout: float = 0.0  # the fraction of an image's channels that are set to zero; for cached features only

    def __post_init__(self) -> None:
        for name in ("zoom", "stretch", "colour"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"{name} is a factor above 0, where 1 changes nothing; not {getattr(self, name)}")
        for name in ("shift", "paste", "mosaic", "collage", "restyle", "dropout"):
            check_fraction(name, getattr(self, name))
        if self.dropout == 1:
            raise InputError("dropout must be below 1, or nothing is left to learn from")
        if self.flip not in (True, False):
            raise InputError(f"flip is True or False, not {self.flip!r}")

    def draw(self, count: int, generator: torch.Generator) -> Views:
        """Random changes for so many images."""
        draws = 2 * torch.rand(count, 8, generator=generator) - 1  # from −1 to 1
        zoom, flip, stretch, shift, colour = draws.split([1, 1, 2, 2, 2], dim=1)
        scale = self.zoom**zoom * self.stretch**stretch
        if self.flip:
            scale[:, :1] *= torch.where(flip < 0, -1, 1)
        paste = torch.rand(count, generator=generator).clamp(min=1e-6) / self.paste
        cut = torch.ones(count, 2)
        if self.mosaic:
            chance, place = torch.rand(count, 3, generator=generator).split([1, 2], dim=1)
            cut = torch.where(chance < self.mosaic, 0.2 + 0.6 * place, cut)
        return Views(scale, self.shift * shift, self.colour**colour, paste, cut)

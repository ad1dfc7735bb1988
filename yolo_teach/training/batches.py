"""Augmented batches. They depend on nothing but the seed and the epoch, so a resumed run gets the same ones.

A batch is made in two halves. `plan` draws the random changes and works out the targets, on the CPU. `apply` then
makes those changes to the pixels or features, on the network's device.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import dropout2d

from ..boxes import unit_to_pixels
from ..data.augment import Views
from ..data.augment.collage import Collages
from ..data.augment.paste import apply_pastes
from ..data.dataset import Sample
from ..evaluation import read_batches
from . import flip
from .cache import Cache
from .tasks import Targets


class Plan(NamedTuple):
    rows: Tensor  # from the cache
    views: Views
    targets: Targets


class Batch(NamedTuple):
    inputs: Tensor  # [N, channels, h, w] for the network's body
    targets: Tensor
    dropped: int  # boxes that lost their cell to a larger one


class Batches:
    """With several processes, each gets its own part of every batch."""

    def __init__(self, cache: Cache, rank: int = 0, processes: int = 1) -> None:
        self.cache = cache
        self.task = cache.task
        self.recipe = cache.task.recipe
        self.augmentation = self.recipe.augmentation
        self.own_part = slice(rank, None, processes)
        self.steps = self.recipe.steps_per_epoch(len(cache.dataset))

    def of_epoch(self, epoch: int) -> Iterator[Batch]:
        generator = torch.Generator().manual_seed(self.recipe.seed * 1_000_003 + epoch)
        first, *others = self._shuffled(generator).split(self.recipe.batch_size)[: self.steps]
        plan = self.plan(first, epoch, generator)
        with ThreadPoolExecutor(1) as pool:  # the next batch is planned while this one trains
            for indices in others:
                coming = pool.submit(self.plan, indices, epoch, generator)
                yield self.apply(plan)
                plan = coming.result()
        yield self.apply(plan)

    def plan(self, indices: Tensor, epoch: int, generator: torch.Generator) -> Plan:
        views = self.augmentation.draw(len(indices), generator).select(self.own_part)
        indices = indices[self.own_part]
        rows = self.cache.read(indices)
        dataset = self.cache.dataset
        samples = [dataset[index % len(dataset)] for index in indices.tolist()]
        if self.cache.has_features:
            return Plan(rows, views, self.task.targets(samples, views, side=rows.shape[1]))

        if self.augmentation.collage and self.task.has_boxes:
            for n, index in enumerate(indices.tolist()):
                random = Random(f"{self.recipe.seed} {epoch} {index}")
                if random.random() < self.augmentation.collage:
                    rows[n], truth = self._collages.make(random)
                    samples[n] = Sample(samples[n].path, self.cache.network.design.input_size, truth)
        return Plan(rows, views, self.task.targets(samples, views))

    def apply(self, plan: Plan) -> Batch:
        inputs = self.cache.to_inputs(plan.rows)
        views = plan.views.to(inputs.device)
        if self.cache.has_features:
            inputs = self._augment_features(inputs, views)
        else:
            inputs = self._augment_pixels(inputs, views)
        apply_pastes(inputs, plan.targets.pastes)
        return Batch(inputs, plan.targets.tensor.to(inputs.device), plan.targets.dropped)

    def _augment_pixels(self, pixels: Tensor, views: Views) -> Tensor:
        pixels = views.recolour(pixels)
        pixels = views.move(pixels)
        pixels = views.join(pixels)
        return pixels.contiguous(memory_format=torch.channels_last)

    def _augment_features(self, features: Tensor, views: Views) -> Tensor:
        maps = views.move_patches(features.permute(0, 2, 3, 1))
        if self.augmentation.flip:
            self._flip.apply(maps, views.scale[:, 0] < 0)
        return dropout2d(maps.permute(0, 3, 1, 2), self.augmentation.dropout, inplace=True)

    def _shuffled(self, generator: torch.Generator) -> Tensor:
        """A row of the cache for each image: its own, or by chance its restyled copy's."""
        count = len(self.cache.dataset)
        order = torch.randperm(count, generator=generator)
        if self.augmentation.restyle:
            restyled = torch.rand(count, generator=generator) < self.augmentation.restyle
            order += count * restyled
        return order

    @cached_property
    def _flip(self) -> flip.FeatureFlip:
        dataset = self.cache.dataset
        count = flip.images_needed(self.cache.rows.shape[1])
        indices = torch.arange(0, len(dataset), max(1, len(dataset) // count))[:count]
        few = replace(dataset, samples=tuple(dataset[index] for index in indices.tolist()))
        flipped = []
        for _, pixels in read_batches(few, self.task.prepare, "Flipping"):
            features = self.cache.features(pixels.flip(-1))
            flipped.append(features.flip(2))  # so that each patch is back in its place
        return flip.FeatureFlip(self.cache.read(indices).float().cpu(), torch.cat(flipped))

    @cached_property
    def _collages(self) -> Collages:
        design = self.cache.network.design
        truths = []
        for sample in self.cache.dataset:
            unit_boxes = design.to_unit(sample.truth.boxes, sample.size).clamp(0, 1)
            truths.append(replace(sample.truth, boxes=unit_to_pixels(unit_boxes, design.input_size)))
        return Collages(self.cache.rows, truths)

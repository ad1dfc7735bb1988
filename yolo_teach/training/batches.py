"""Feed the trainer. Each image is decoded, resized and put through any frozen backbone once, then kept on disk."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import dropout2d
from torchvision.transforms.functional import to_pil_image, to_tensor

from ..data.augment import Views
from ..data.augment.collage import Collages
from ..data.augment.paste import apply_pastes
from ..data.augment.styles import restyle
from ..data.dataset import Dataset, Sample
from ..errors import InputError
from ..evaluation import read_batches
from .mirror import IMAGES, Mirror
from .tasks import Detection, Targets, Task


class Batch(NamedTuple):
    inputs: Tensor  # [N, channels, h, w] for the network's body
    targets: Tensor
    dropped: int  # boxes that lost their cell to a larger one


class Cache:
    """The body's input for every readable image: 8-bit pixels, or 16-bit features with their channels last.

    It lives in a nameless temporary file, so it may be larger than memory, and is gone however the run ends.
    """

    def __init__(self, task: Task, dataset: Dataset, title: str, restyled: bool = False) -> None:
        """With `restyled`, a second copy of each image follows the last of the first."""
        self.task, self.network = task, task.model.network
        samples = []
        with tempfile.TemporaryFile() as file, torch.no_grad():
            for batch, pixels in read_batches(dataset, task.prepare, title):
                file.write((rows := self._rows(pixels)).data)
                samples += batch
            if not samples:
                raise InputError("none of the images can be read")
            self.dataset = replace(dataset, samples=tuple(samples))
            if restyled:
                for _, pixels in read_batches(self.dataset, self._restyled, "Restyling"):
                    file.write(self._rows(pixels).data)
            file.flush()
            self.rows = np.memmap(file, rows.dtype, "r", shape=((1 + restyled) * len(samples), *rows.shape[1:]))

    def _rows(self, pixels: Tensor) -> np.ndarray:
        rows = self._features(pixels).half() if self.network.frozen else pixels.mul_(255).round_().byte()
        return rows.contiguous().numpy()

    def _restyled(self, image: Image.Image, sample: Sample) -> Tensor:
        plain = to_pil_image(self.task.prepare(image, sample))
        return to_tensor(restyle(plain, Random(f"{self.task.recipe.seed} {sample.fingerprint}")))

    @cached_property
    def mirror(self) -> Mirror:
        stride = max(1, len(self.dataset) // IMAGES)
        few = replace(self.dataset, samples=self.dataset.samples[::stride][:IMAGES])
        batches = read_batches(few, self.task.prepare, "Mirroring")
        mirrored = torch.cat([self._features(pixels.flip(-1)).flip(2) for _, pixels in batches])
        return Mirror(torch.tensor(self.rows[::stride][: len(few)]).float(), mirrored)

    @cached_property
    def collages(self) -> Collages:
        design = self.network.design
        scale = torch.tensor(design.input_size * 2)
        boxes = [design.to_unit(each.truth.boxes, each.size).clamp(0, 1) * scale for each in self.dataset]
        truths = [replace(each.truth, boxes=own) for each, own in zip(self.dataset, boxes, strict=True)]
        return Collages(self.rows, truths)

    def plain(self, batch_size: int) -> Iterator[Tensor]:
        """Every image as it is, in order."""
        for indices in torch.arange(len(self.dataset)).split(batch_size):
            yield self._on_device(self._read(indices))

    def augmented(self, epoch: int, steps: int, rank: int, processes: int) -> Iterator[Batch]:
        """This process's share of each batch of one epoch. They depend on nothing but the seed and the epoch."""
        recipe = self.task.recipe
        side = self.rows.shape[1] if self.network.frozen else None
        generator = torch.Generator().manual_seed(recipe.seed * 1_000_003 + epoch)
        order = torch.randperm(count := len(self.dataset), generator=generator)
        if len(self.rows) > count:
            order += count * (torch.rand(count, generator=generator) < recipe.augmentation.restyle)
        batches = order.split(recipe.batch_size)

        def fetch(indices: Tensor) -> tuple[Tensor, Views, Targets]:
            views = Views(*(each[rank::processes] for each in recipe.augmentation.draw(len(indices), generator)))
            indices = indices[rank::processes]
            rows, samples = self._read(indices), [self.dataset[i % count] for i in indices.tolist()]
            if recipe.augmentation.collage and isinstance(self.task, Detection) and not self.network.frozen:
                for n, index in enumerate(indices.tolist()):
                    random = Random(f"{recipe.seed} {epoch} {index}")
                    if random.random() < recipe.augmentation.collage:
                        rows[n], truth = self.collages.make(random)
                        samples[n] = replace(samples[n], size=self.network.design.input_size, truth=truth)
            return rows, views, self.task.targets(samples, views, side)

        with ThreadPoolExecutor(1) as pool:  # the next batch is fetched while this one trains
            coming = pool.submit(fetch, batches[0])
            for step in range(1, steps + 1):
                rows, views, targets = coming.result()
                if step < steps:
                    coming = pool.submit(fetch, batches[step])
                inputs = self._changed(self._on_device(rows), Views(*(each.to(self.network.device) for each in views)))
                apply_pastes(inputs, targets.pastes)
                yield Batch(inputs, targets.tensor.to(inputs.device), targets.dropped)

    def _changed(self, inputs: Tensor, views: Views) -> Tensor:
        if not self.network.frozen:
            return views.join(views.move(views.recolour(inputs))).contiguous(memory_format=torch.channels_last)
        maps = views.move_patches(inputs.permute(0, 2, 3, 1))
        if self.task.recipe.augmentation.flip:
            self.mirror.apply(maps, views.scale[:, 0] < 0)
        return dropout2d(maps.permute(0, 3, 1, 2), self.task.recipe.augmentation.dropout, inplace=True)

    def _features(self, pixels: Tensor) -> Tensor:
        return self.network.features(pixels.to(self.network.device)).permute(0, 2, 3, 1).cpu()

    def _read(self, indices: Tensor) -> Tensor:
        rows = torch.from_numpy(self.rows[indices.numpy()])
        # From pinned memory, a batch crosses to the GPU while that is still busy with the last one.
        return rows.pin_memory() if self.network.device.type == "cuda" else rows

    def _on_device(self, rows: Tensor) -> Tensor:
        inputs = rows.to(self.network.device, non_blocking=rows.is_pinned()).float()
        return inputs.permute(0, 3, 1, 2) if self.network.frozen else inputs.div_(255)

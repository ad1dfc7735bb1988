"""Each image is decoded, resized and put through any frozen backbone once, and then kept on disk."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import to_pil_image, to_tensor

from ..data.augment.styles import restyle
from ..data.dataset import Dataset, Sample
from ..errors import InputError
from ..evaluation import read_batches
from .tasks import Task


class Cache:
    """The body's input for every readable image: 8-bit pixels, or 16-bit features with their channels last.

    It lives in a nameless temporary file, so it may be larger than memory, and is gone however the run ends.
    """

    @torch.no_grad()
    def __init__(self, task: Task, dataset: Dataset, title: str, restyled: bool = False) -> None:
        """With `restyled`, a second copy of each image follows the last of the first."""
        self.task = task
        self.network = task.model.network
        self.has_features = self.network.frozen is not None
        batch_size = 4 if self.network.device.type == "cpu" else 32
        samples = []
        with tempfile.TemporaryFile() as file:
            for batch, pixels in read_batches(dataset, task.prepare, title, batch_size):
                rows = self._to_rows(pixels)
                file.write(rows.data)
                samples += batch
            if not samples:
                raise InputError("none of the images can be read")
            self.dataset = replace(dataset, samples=tuple(samples))
            if restyled:
                for _, pixels in read_batches(self.dataset, self._restyled, "Restyling", batch_size):
                    file.write(self._to_rows(pixels).data)
            file.flush()
            self.rows = np.memmap(file, rows.dtype, "r").reshape(-1, *rows.shape[1:])
        self.on_gpu = self._copy_to_gpu()

    def features(self, pixels: Tensor) -> Tensor:
        """The frozen backbone's output [N, side, side, channels], on the CPU."""
        return self.network.features(pixels.to(self.network.device)).permute(0, 2, 3, 1).cpu()

    def read(self, indices: Tensor) -> Tensor:
        """Those rows, as they are stored."""
        if self.on_gpu is not None:
            return self.on_gpu[indices]
        rows = torch.from_numpy(self.rows[indices.numpy()])
        # From pinned memory, a batch crosses to the GPU while that is still busy with the last one.
        return rows.pin_memory() if self.network.device.type == "cuda" else rows

    def to_inputs(self, rows: Tensor) -> Tensor:
        """Stored rows as the body takes them: [N, channels, h, w], on its device."""
        inputs = rows.to(self.network.device, non_blocking=rows.is_pinned()).float()
        return inputs.permute(0, 3, 1, 2) if self.has_features else inputs.div_(255)

    def in_order(self, batch_size: int) -> Iterator[Tensor]:
        """The inputs for every image, with no augmentation."""
        for indices in torch.arange(len(self.dataset)).split(batch_size):
            yield self.to_inputs(self.read(indices))

    def _copy_to_gpu(self) -> Tensor | None:
        """If there is room to spare. Fetching a batch from the file can take longer than a GPU needs to train on it."""
        device = self.network.device
        if device.type != "cuda":
            return None
        free, _ = torch.cuda.mem_get_info(device)
        if self.rows.nbytes > free // 6:
            return None
        return torch.tensor(self.rows, device=device)

    def _to_rows(self, pixels: Tensor) -> np.ndarray:
        rows = self.features(pixels).half() if self.has_features else pixels.mul_(255).round_().byte()
        return rows.contiguous().numpy()

    def _restyled(self, image: Image.Image, sample: Sample) -> Tensor:
        plain = to_pil_image(self.task.prepare(image, sample))
        random = Random(f"{self.task.recipe.seed} {sample.fingerprint}")
        return to_tensor(restyle(plain, random))

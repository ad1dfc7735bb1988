"""Score a detector on a data set."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import torch
from PIL import Image
from torch import Tensor
from tqdm.auto import tqdm

from .data.dataset import Dataset, Sample
from .data.picture import read_picture
from .detector import Detector
from .errors import InputError
from .look import Look
from .metrics import Method, Score, mean_average_precision
from .model import to_input

log = logging.getLogger(__name__)
# Darknet's settings for scoring. The threshold is far below the one for display: a faint right box still counts.
SCORING_THRESHOLD, SCORING_MAX_IOU = 0.001, 0.5


def evaluate(detector: Detector, dataset: Dataset, method: Method = "11-point") -> Score:
    """VOC mAP at IoU 0.5. A picture that cannot be read is logged and left out."""
    if not set(dataset.classes) & set(detector.classes):
        raise InputError(
            f"the data's classes ({', '.join(dataset.classes) or 'none'}) and "
            f"the model's ({', '.join(detector.classes)}) have no name in common"
        )
    if unknown := [name for name in dataset.classes if name not in detector.classes]:
        log.warning("The model has no class %s, so those score 0.", ", ".join(unknown))
    if seen := sum(sample.fingerprint in detector.trained_on for sample in dataset.samples):
        log.warning("The model was trained or chosen on %d of these %d pictures: they flatter it.", seen, len(dataset))

    samples: list[Sample] = []
    tensors: list[Tensor] = []
    for batch, pixels in read_batches(
        dataset, lambda picture, _: to_input(picture, detector.network.design), "Scoring"
    ):
        samples += batch
        tensors += detector.predict(pixels)
    return score_tensors(detector, tensors, replace(dataset, samples=tuple(samples)), method)


def score_tensors(
    detector: Detector, tensors: Sequence[Tensor], dataset: Dataset, method: Method = "11-point"
) -> Score:
    """Score the grid tensors that a detector gave for a data set's pictures, matching classes by name."""
    classes = (*detector.classes, *(name for name in dataset.classes if name not in detector.classes))
    samples = dataset.with_classes(classes).samples
    detections = [
        Look(tensor, detector.network.grid, classes, sample.size).detections(SCORING_THRESHOLD, SCORING_MAX_IOU)
        for tensor, sample in zip(tensors, samples, strict=True)
    ]
    return mean_average_precision(detections, [sample.truth for sample in samples], method)


def read_batches(
    dataset: Dataset, prepare: Callable[[Image.Image, Sample], Tensor], title: str, batch_size: int = 8
) -> Iterator[tuple[list[Sample], Tensor]]:
    """Every readable picture once, in order, as samples and their prepared pixels [N, 3, size, size]."""

    def read(sample: Sample) -> Tensor | None:
        try:
            return prepare(read_picture(sample.path), sample)
        except InputError as error:
            log.warning("Left out: %s", error)
            return None

    with ThreadPoolExecutor() as pool, tqdm(desc=title, total=len(dataset), unit=" pictures", disable=None) as bar:
        for start in range(0, len(dataset), batch_size):
            batch = dataset.samples[start : start + batch_size]
            good = [
                (each, pixels) for each, pixels in zip(batch, pool.map(read, batch), strict=True) if pixels is not None
            ]
            if good:
                yield [each for each, _ in good], torch.stack([pixels for _, pixels in good])
            bar.update(len(batch))

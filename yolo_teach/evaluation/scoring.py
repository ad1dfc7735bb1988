"""Run a detector on a data set, and score what it said."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm.auto import tqdm

from ..boxes import Detections, Truth
from ..coco import coco_average_precision
from ..data.dataset import Dataset, Sample
from ..data.images import read_picture
from ..data.locations import Where
from ..data.reading import as_dataset
from ..errors import InputError
from ..families.output import Output
from ..inference.detector import Detector
from ..inference.model import to_input
from ..metrics import Method, Score, mean_average_precision
from ..models.digest import weights_digest
from ..system.files import atomically
from ..zoo import as_detector

log = logging.getLogger(__name__)
# Darknet's settings for scoring. The threshold is far below the one for display: a faint right box still counts.
SCORING_THRESHOLD = 0.001
SCORING_MAX_IOU = 0.5
SCORED_SPLITS = ("test", "val")  # the first that a data set has, if none is named


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What a detector said about each image of a data set, whose classes are numbered as the detector's."""

    outputs: list[Output]
    dataset: Dataset

    @classmethod
    def of(cls, detector: Detector, tensors: Sequence[Tensor], dataset: Dataset) -> "Results":
        reader, dataset = _numbered_alike(detector, dataset)
        return cls([reader.read(tensor, each.size) for tensor, each in zip(tensors, dataset, strict=True)], dataset)

    @property
    def truths(self) -> list[Truth]:
        return [sample.truth for sample in self.dataset]

    def detections(self, threshold: float = SCORING_THRESHOLD, max_iou: float = SCORING_MAX_IOU) -> list[Detections]:
        return [output.detections(threshold, max_iou) for output in self.outputs]

    def score(self, method: Method = "11-point") -> Score:
        return score_detections(self.detections(), self.truths, method)


def evaluate(detector: Detector | Where, dataset: Dataset | Where, method: Method = "11-point") -> Score:
    """VOC's mAP at IoU 0.5, or COCO's. The model and the data may be named as on the command line."""
    detections, truths = detect_all(as_detector(detector), as_dataset(dataset, SCORED_SPLITS))
    return score_detections(detections, truths, method)


def detect_all(detector: Detector, dataset: Dataset) -> tuple[list[Detections], list[Truth]]:
    """What is scored: each image's detections down to the faintest, and its ground truth."""
    detections, scored = detect_dataset(detector, dataset)
    return detections, [sample.truth for sample in scored]


def detect_dataset(detector: Detector, dataset: Dataset) -> tuple[list[Detections], Dataset]:
    """The detections, and the images that they belong to. One that cannot be read is logged and left out."""
    _check_fit(detector, dataset)
    reader, dataset = _numbered_alike(detector, dataset)
    detections, samples = _detections(reader, _outputs(detector, dataset))
    return detections, replace(dataset, samples=tuple(samples))


def score_outputs(detector: Detector, outputs: Iterable[tuple[Sample, Tensor]]) -> Score:
    """For samples whose classes are numbered as the detector's."""
    detections, samples = _detections(detector, outputs)
    return score_detections(detections, [sample.truth for sample in samples], "11-point")


def run_on(detector: Detector | Where, dataset: Dataset | Where, keep_in: Path | None = None) -> Results:
    """Keeps every output. With a folder to `keep_in`, the same weights never run on the same images again."""
    detector = as_detector(detector)
    dataset = as_dataset(dataset, SCORED_SPLITS)
    _check_fit(detector, dataset)
    kept = keep_in and keep_in / f"{_digest(detector, dataset)}.safetensors"
    if kept and kept.exists():
        return Results.of(detector, list(load_file(kept)["outputs"]), dataset)
    done = list(_outputs(detector, dataset))
    samples = tuple(sample for sample, _ in done)
    tensors = [tensor for _, tensor in done]
    if kept and len(done) == len(dataset):
        with atomically(kept) as partial:
            save_file({"outputs": torch.stack(tensors)}, partial)
    return Results.of(detector, tensors, replace(dataset, samples=samples))


def _check_fit(detector: Detector, dataset: Dataset) -> None:
    if not set(dataset.classes) & set(detector.classes):
        raise InputError(
            f"the data's classes ({', '.join(dataset.classes) or 'none'}) and "
            f"the model's ({', '.join(detector.classes)}) have no name in common"
        )
    unknown = [name for name in dataset.classes if name not in detector.classes]
    if unknown:
        log.warning("The model has no class %s, so those score 0.", ", ".join(unknown))
    seen = sum(sample.fingerprint in detector.trained_on for sample in dataset)
    if seen:
        log.warning("The model was trained or chosen on %d of these %d images: they flatter it.", seen, len(dataset))


def _numbered_alike(detector: Detector, dataset: Dataset) -> tuple[Detector, Dataset]:
    classes = (*detector.classes, *(name for name in dataset.classes if name not in detector.classes))
    return replace(detector, classes=classes), dataset.with_classes(classes)


def _outputs(detector: Detector, dataset: Dataset) -> Iterator[tuple[Sample, Tensor]]:
    design = detector.network.design
    batch_size = 4 if detector.network.device.type == "cpu" else 32
    for batch, pixels in read_batches(dataset, lambda image, _: to_input(image, design), "Scoring", batch_size):
        yield from zip(batch, detector.predict(pixels), strict=True)


def _detections(detector: Detector, outputs: Iterable[tuple[Sample, Tensor]]) -> tuple[list[Detections], list[Sample]]:
    """An output can take megabytes, so none is kept."""
    detections = []
    samples = []
    for sample, tensor in outputs:
        detections.append(detector.read(tensor, sample.size).detections(SCORING_THRESHOLD, SCORING_MAX_IOU))
        samples.append(sample)
    return detections, samples


def score_detections(detections: list[Detections], truths: list[Truth], method: Method) -> Score:
    if method == "coco":
        return coco_average_precision(detections, truths)
    return mean_average_precision(detections, truths, method)


def _digest(detector: Detector, dataset: Dataset) -> str:
    network = detector.network
    fingerprints = [sample.fingerprint for sample in dataset]
    return weights_digest(network.body.state_dict(), network.design, network.grid, fingerprints)


def read_batches(
    dataset: Dataset, prepare: Callable[[Image.Image, Sample], Tensor], title: str, batch_size: int = 4
) -> Iterator[tuple[list[Sample], Tensor]]:
    """Every readable image once, in order, as samples and their prepared pixels [N, 3, size, size]."""

    def read(sample: Sample) -> Tensor | None:
        try:
            return prepare(read_picture(sample.path), sample)
        except InputError as error:
            log.warning("Left out: %s", error)
            return None

    with (
        ThreadPoolExecutor() as pool,
        tqdm(desc=title, total=len(dataset), unit=" images", leave=False, disable=None) as bar,
    ):
        for start in range(0, len(dataset), batch_size):
            batch = dataset.samples[start : start + batch_size]
            good = [
                (each, pixels) for each, pixels in zip(batch, pool.map(read, batch), strict=True) if pixels is not None
            ]
            if good:
                yield [each for each, _ in good], torch.stack([pixels for _, pixels in good])
            bar.update(len(batch))

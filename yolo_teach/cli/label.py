"""`label`: a model's detections, written as labels for a person to correct."""

from argparse import Namespace
from pathlib import Path

import torch
from tqdm.auto import tqdm

from ..boxes import Truth
from ..data.check import count_classes
from ..data.dataset import Dataset, Sample
from ..data.images import find_images
from ..data.provenance import mark_as_model_labelled
from ..data.writing import write_dataset, writer_for
from ..errors import InputError, check_fraction
from ..families.output import class_numbers
from ..inference.detector import Detector
from ..system.files import check_is_new, new_folder
from ..system.terminal import complain, given
from .models import load_trained

THRESHOLD = 0.3  # a wrong box takes longer to notice than a missing one


def run(options: Namespace) -> int:
    path = Path(options.path).expanduser()
    out = Path(options.out).expanduser()
    threshold = check_fraction("the threshold", THRESHOLD if options.threshold is None else options.threshold)
    check_fraction("--iou", options.max_iou or 0)
    if not writer_for(options.to).reads:
        raise InputError(f"--to {options.to} is a project for training; label with --to yolo, then run data convert")
    check_is_new(out)
    images = find_images(path) if path.is_dir() else [path]
    if not images:
        raise InputError(f"{path}: no images in this folder")
    detector = load_trained(options)
    class_numbers(options.classes or [], detector.classes)  # which refuses a name that the model lacks

    dataset = _labelled(detector, images, threshold, options)
    counts = {name: count for name, count in count_classes(dataset).items() if count}
    classes = tuple(dict.fromkeys(options.classes or counts or dataset.classes))
    with new_folder(out) as root:
        write_dataset(root, {"": dataset.only_classes(classes)}, options.to)
        name = Path(detector.origin).name
        mark_as_model_labelled(root, f"They are the detections of `{name}` above a score of {threshold:g}.")
    found = ", ".join(f"{count} {name}" for name, count in counts.items()) or "no objects"
    print(f"{len(dataset)} images, with {found}, are in {out}. They are model-labelled.")
    print("To correct them, open that folder in the app's Label tab: python -m yolo_teach.app")
    return int(len(dataset) < len(images))


def _labelled(detector: Detector, images: list[Path], threshold: float, options: Namespace) -> Dataset:
    samples = []
    for image in tqdm(images, desc="Labelling", unit=" images", leave=False, disable=None):
        try:
            output = detector.run(image)
        except InputError as error:
            complain(error)
            continue
        found = output.detections(threshold, **given(options, "max_iou", "classes"))
        not_difficult = torch.zeros(len(found), dtype=torch.bool)
        samples.append(Sample(image, output.size, Truth(found.boxes, found.labels, not_difficult)))
    if not samples:
        raise InputError("none of the images can be read")
    return Dataset(tuple(samples), detector.classes)

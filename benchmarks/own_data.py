"""`train` with no --model, on 200 images of five real sets: python benchmarks/own_data.py [NAME ...] [-- OPTION ...]

Each set is written to own-data/NAME. Its val was used in development, and its test for nothing else than this score.
Options after -- go to `train`, to try other settings.
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from yolo_teach import evaluate, read_dataset
from yolo_teach.data.dataset import Dataset
from yolo_teach.data.writing import write_dataset
from yolo_teach.system.files import new_folder

VOC_SUBSETS = {"animals": ("cow", "dog", "horse", "sheep"), "indoor": ("bottle", "chair", "pottedplant", "tvmonitor")}
NAMES = ("masks", "vehicles", "raccoon", *VOC_SUBSETS)


def deal(dataset: Dataset, *counts: int) -> list[Dataset]:
    """Random parts of those sizes. Of equal files, one is kept."""
    samples = list({sample.fingerprint: sample for sample in dataset}.values())
    Random(0).shuffle(samples)
    starts = [sum(counts[:k]) for k in range(len(counts))]
    return [replace(dataset, samples=tuple(samples[k : k + n])) for k, n in zip(starts, counts, strict=True)]


def parts_of(name: str) -> dict[str, Dataset]:
    if name == "masks":
        renames = {"with_mask": "good", "without_mask": "bad", "mask_weared_incorrect": "bad"}
        train, val, test = deal(read_dataset("face-mask").renamed(renames), 200, 120, 200)
    elif name == "vehicles":
        train, val = deal(read_dataset(name, "train"), 200, 120)
        test = read_dataset(name, "val") + read_dataset(name, "test")
    elif name == "raccoon":
        train, val = deal(read_dataset(name, "train"), 130, 30)
        test = read_dataset(name, "test")
    else:
        splits = [read_dataset("voc2007", split).only_classes(VOC_SUBSETS[name]) for split in ("train", "val")]
        own, others = (each.where(lambda sample: not sample.truth.difficult.all()) for each in splits)
        train, val = deal(own, 200, 120)
        (test,) = deal(others, 200)
    return {"train": train, "val": val, "test": test}


def measure(name: str, options: list[str]) -> None:
    folder = Path("own-data", name)
    if not folder.exists():
        with new_folder(folder) as root:
            write_dataset(root, parts_of(name), "voc")
    with TemporaryDirectory() as run:
        started = time.monotonic()
        command = [sys.executable, "-m", "yolo_teach", "train", "--data", str(folder), "--out", run, *options]
        subprocess.run(command, check=True)
        seconds = time.monotonic() - started
        for split in ("val",) if options else ("val", "test"):
            print(f"{name}, {seconds:.0f} s, {split}: {evaluate(run, read_dataset(folder, split), 'area')}", flush=True)


if __name__ == "__main__":
    arguments = [*sys.argv[1:], "--"]
    end = arguments.index("--")
    for each in arguments[:end] or NAMES:
        measure(each, arguments[end + 1 : -1])

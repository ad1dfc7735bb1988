"""The memory that `voc` takes to train on as many images as VOC07+12 has: python benchmarks/memory.py [IMAGES]

It needs Linux and voc2007, whose images it repeats. To save two hours, the backbone runs on one batch only, and no
image is really restyled. Every row of the cache is still written, and read for one epoch.
"""

import sys
import tempfile
import threading
import time
from dataclasses import replace
from itertools import cycle, islice
from unittest.mock import patch

import psutil
import torch

import yolo_teach
from yolo_teach.presets import RECIPES

peak = 0


def watch() -> None:
    """Pages of files do not count: the system drops them when it needs room."""
    global peak
    while True:
        memory = psutil.Process().memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.02)


if __name__ == "__main__":
    threading.Thread(target=watch, daemon=True).start()
    count, dataset = int(sys.argv[1]) if sys.argv[1:] else 16_551, yolo_teach.read_dataset("voc2007", "train")
    dataset = replace(dataset, samples=tuple(islice(cycle(dataset), count)))
    detector = yolo_teach.create("voc", device="cpu")
    features = detector.network.features(torch.rand(4, 3, *detector.network.design.input_size))
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(detector.network, "features", lambda pixels: features[: len(pixels)]),
        patch("yolo_teach.training.cache.restyle", lambda image, _: image),
    ):
        yolo_teach.train(detector, dataset, replace(RECIPES["voc"], epochs=1), folder)
    print(f"{count:,} images: at most {peak / 1e9:.1f} GB")

"""Can a full-size network fit eight real images? The first test of any detector and its loss.

    python benchmarks/overfit.py fast-yolo [--data voc2007] [--steps 60]

The score is on the very images that it trains on. It shows that learning works, and nothing about new images.
"""

import argparse
import tempfile
import time
from dataclasses import replace

import yolo_teach
from yolo_teach.data.augment import Augmentation
from yolo_teach.presets import RECIPES
from yolo_teach.training.run import Row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--data", default="voc2007")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--size", type=int, default=448)
    parser.add_argument("--width", type=float, default=1.0)
    parser.add_argument("--learning-rate", type=float, default=RECIPES["modern"].learning_rate)
    options = parser.parse_args()

    dataset = yolo_teach.read_dataset(options.data, "train")
    eight = replace(dataset, samples=dataset.samples[:8])
    detector = yolo_teach.create(
        options.model, dataset.classes, size=options.size, width=options.width, batch_norm=True
    )
    recipe = replace(
        RECIPES["modern"],
        epochs=options.steps,
        learning_rate=options.learning_rate,
        augmentation=Augmentation(),
        holdout=0,
        check_every=options.steps,
    )

    def report(history: list[Row]) -> None:
        if len(history) % 10 == 0:
            print(f"step {len(history)}: loss {history[-1]['loss']:.3f}, {history[-1]['seconds']:.0f} s", flush=True)

    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        yolo_teach.train(detector, eight, recipe, folder, on_epoch=report)
    print(f"{detector}: {yolo_teach.evaluate(detector, eight)} after {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()

"""`train`: a line for each checkpoint, and at the end which one to use."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ..data.reading import choose_split, read_dataset
from ..training import train
from ..training.run import Row
from ..zoo import PRESETS, create


def run(options: Namespace) -> int:
    def given(*names: str) -> dict[str, Any]:
        return {name: getattr(options, name) for name in names if getattr(options, name) is not None}

    dataset = read_dataset(options.data, options.split or choose_split(options.data, ["train", "trainval"]))
    detector = create(options.model, dataset.classes, **given("S", "B", "size", "seed", "device", "backbone"))
    changes = given("epochs", "batch_size", "learning_rate", "holdout", "patience", "seed")
    print(dataset, detector, sep="\n")
    train(detector, dataset, replace(PRESETS[options.model][1], **changes), options.out, on_epoch=_report)
    print(f"Done. The weights to use: {Path(options.out) / 'best.safetensors'}")
    return 0


def _report(history: list[Row]) -> None:
    row = history[-1]
    score = "" if row["mAP"] is None else f"  held-out mAP {100 * row['mAP']:.1f} (11-point)"
    tqdm.write(
        f"epoch {row['epoch']:3}  loss {row['loss']:.3f}{score}  {row['seconds']:.0f} s"
        f"  ({row['dropped_boxes']} boxes lost their cell to a larger one)"
    )

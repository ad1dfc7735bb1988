"""One stage against two, over several seeds. Runs that are finished are only scored.

python benchmarks/race.py --out runs/race
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import torch
from timing import Jobs, race

import yolo_teach
from yolo_teach.analysis import error_shares
from yolo_teach.evaluation import run_on
from yolo_teach.inference.model import to_input
from yolo_teach.metrics import mean_average_precision
from yolo_teach.presets import RECIPES

NAMES = ("one-stage", "two-stage")


def scores(name: str, seed: int, out: Path) -> dict[str, float]:
    folder = out / f"{name}-{seed}"
    history = yolo_teach.train(yolo_teach.create(name, seed=seed), "voc2007", replace(RECIPES[name], seed=seed), folder)
    detector = yolo_teach.load(folder)
    val = run_on(detector, yolo_teach.read_dataset("voc2007", "val"))
    art = run_on(detector, yolo_teach.read_dataset("people-art", "test"))
    detections = val.detections()
    on_val = mean_average_precision(detections, val.truths)
    fractions = {
        "mAP on val": on_val.mean_ap,
        "AP of person on val": on_val.ap["person"],
        "AP of person on People-Art": art.score().ap["person"],
        **error_shares(detections, val.truths),
    }
    seconds = pd.Series([row["seconds"] for row in history]).diff().median()  # the first epoch also runs the backbone
    return {**{key: 100 * value for key, value in fractions.items()}, "minutes": len(history) * seconds / 60}


@torch.no_grad()
def latencies() -> None:
    image = yolo_teach.photo()
    jobs: Jobs = {}
    for name in NAMES:
        detector = yolo_teach.load(name)
        features = detector.network.features(to_input(image, detector.network.design)[None])
        jobs[name] = partial(detector, image)
        jobs[f"{name}, its head alone"] = partial(detector.network.body, features)
    race("Latency for one image", jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/race"))
    parser.add_argument("--seeds", type=int, default=3, help="with 0, it only times the shipped weights")
    options = parser.parse_args()
    for name in NAMES if options.seeds else ():
        table = pd.DataFrame(scores(name, seed, options.out) for seed in range(options.seeds))
        print(name, pd.concat([table, table.agg(["mean", "std"])]).T.round(1), sep="\n", flush=True)
    latencies()


if __name__ == "__main__":
    main()

"""`eval`: AP by class and mAP, always with the split and the method beside them."""

import json
from argparse import Namespace
from pathlib import Path

from ..analysis import map_interval
from ..data.reading import choose_split, read_dataset
from ..errors import InputError
from ..evaluation import SCORED_SPLITS
from ..evaluation.report import Report, report
from ..system.outputs import check_replaceable
from .models import load_trained


def run(options: Namespace) -> int:
    if options.interval and options.method == "coco":
        raise InputError("--interval goes with the methods 11-point and area")
    if options.report and Path(options.report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report must name a file that ends in .html, not {options.report}")
    if options.report:
        check_replaceable(Path(options.report).expanduser())

    split = options.split or choose_split(options.data, SCORED_SPLITS, options.format)
    dataset = read_dataset(options.data, split, options.format)
    result = report(load_trained(options), dataset, options.method)
    interval = map_interval(result.rankings, options.method) if options.interval else None
    (_print_json if options.json else _print_table)(result, interval)
    if options.report:
        result.save(options.report)
    if options.report and not options.json:
        print(f"The report is in {options.report}. F1 is best with --threshold {result.threshold:g} --iou 0.5")
    return 0


def _print_json(result: Report, interval: tuple[float, float] | None) -> None:
    score = result.score
    about = {"model": result.model, "split": result.dataset.split, "images": score.images, "method": score.method}
    figures = {"iou": score.min_iou, "mAP": score.mean_ap, "AP": score.ap}
    print(json.dumps(about | figures | ({"interval": interval} if interval else {})))


def _print_table(result: Report, interval: tuple[float, float] | None) -> None:
    width = max(map(len, result.score.ap))
    for name, ap in result.score.ap.items():
        print(f"{name:<{width}}  {100 * ap:5.1f}")
    split = f"split {result.dataset.split}" if result.dataset.split else "all images"
    print(f"{result.model} on {split}: {result.score}")
    if interval:
        print(f"95% bootstrap interval over the images: {100 * interval[0]:.1f} to {100 * interval[1]:.1f}")

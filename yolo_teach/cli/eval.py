"""`eval`: AP by class and mAP, always with the split and the method beside them."""

import json
from argparse import Namespace

from ..analysis import map_interval
from ..data.reading import choose_split, read_dataset
from ..errors import InputError
from ..evaluation import detect_all, score_detections
from ..metrics import rankings
from .models import load_trained


def run(options: Namespace) -> int:
    if options.interval and options.method == "coco":
        raise InputError("--interval goes with the methods 11-point and area")
    dataset = read_dataset(options.data, options.split or choose_split(options.data, ["test", "val"]))
    detector = load_trained(options)
    detections, truths = detect_all(detector, dataset)
    score = score_detections(detections, truths, options.method)
    interval = map_interval(rankings(detections, truths), options.method) if options.interval else None
    if options.json:
        about = {"model": detector.origin, "split": dataset.split, "images": score.images, "method": score.method}
        print(
            json.dumps(
                {
                    **about,
                    "iou": score.min_iou,
                    "mAP": score.mean_ap,
                    "AP": score.ap,
                    **({"interval": interval} if interval else {}),
                }
            )
        )
    else:
        width = max(map(len, score.ap))
        for name, ap in score.ap.items():
            print(f"{name:<{width}}  {100 * ap:5.1f}")
        print(f"{detector.origin} on {f'split {dataset.split}' if dataset.split else 'all images'}: {score}")
        if interval:
            print(f"95% bootstrap interval over the images: {100 * interval[0]:.1f} to {100 * interval[1]:.1f}")
    return 0

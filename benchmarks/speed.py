"""Time the detectors and the scoring beside their peers, in one run: python benchmarks/speed.py [PART ...]

It needs the test extra and Debian's darknet. Darknet's networks have random weights, which cost the same as real ones.
"""

import contextlib
import io
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from libdarknet import Darknet
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from timing import Jobs, race

import yolo_teach
from yolo_teach.boxes import Detections, Truth
from yolo_teach.darknet.files import COCO_CLASSES, write_darknet
from yolo_teach.data.dataset import Sample
from yolo_teach.data.formats.coco import json_text
from yolo_teach.data.voc import VOC_CLASSES
from yolo_teach.inference.detector import Detector
from yolo_teach.metrics import mean_average_precision

DOG = yolo_teach.photo("dog")


def exported(name: str, classes: tuple[str, ...], folder: Path) -> tuple[Detector, Detector, Path, Path]:
    """One network on the fast path, in plain PyTorch, and as Darknet's cfg and weights."""
    plain = yolo_teach.create(name, classes, device="cpu")
    weights, cfg, _ = write_darknet(plain.network, plain.classes, folder / f"{name}.weights")
    return yolo_teach.load(weights, device="cpu"), plain, cfg, weights


def v1(folder: Path) -> None:
    ours, plain, cfg, weights = exported("yolov1-tiny", VOC_CLASSES, folder)
    darknet = {
        "Darknet, yolov1-tiny (to the tensor only)": partial(Darknet(cfg, weights).predict, np.asarray(DOG), 1470)
    }
    jobs: Jobs = {"ours": partial(ours, DOG), "plain PyTorch": partial(plain, DOG)}
    race("yolov1-tiny: a 768×576 image to boxes", jobs | darknet)
    jobs = {
        name: partial(yolo_teach.load(name, device="cpu"), DOG) for name in ("voc-fast", "voc", "two-stage", "masks")
    }
    race("Our weights: the same image to boxes", jobs | darknet, rounds=2)


def later(folder: Path) -> None:
    for name in ("yolov3-tiny", "yolov4-tiny"):
        ours, _, cfg, weights = exported(name, COCO_CLASSES, folder)
        theirs = cv2.dnn.DetectionModel(str(weights), str(cfg))
        theirs.setInputParams(1 / 255, (416, 416))
        jobs: Jobs = {"ours": partial(ours, DOG), "OpenCV's DNN": partial(theirs.detect, np.asarray(DOG), 0.2, 0.4)}
        race(f"{name}: the same image to boxes", jobs)


def scoring(_: Path) -> None:
    """Three objects in each image, and 40 detections that lie near them."""
    truths, found, rows = [], [], []
    for number in range(1, 5001):
        corners, labels, near = 300 * torch.rand(3, 2), torch.randint(20, (3,)), torch.randint(3, (40,))
        boxes = torch.cat([corners, corners + 60 + 100 * torch.rand(3, 2)], dim=1)
        guesses = torch.where(torch.rand(40) < 0.3, labels[near], torch.randint(20, (40,)))
        truths.append(Truth(boxes, labels, torch.zeros(3, dtype=torch.bool)))
        found.append(Detections(boxes[near] + 50 * torch.rand(40, 4) - 25, torch.rand(40), guesses, VOC_CLASSES))
        for (x1, y1, x2, y2), score, label in zip(
            *(each.tolist() for each in (found[-1].boxes, found[-1].scores, guesses)), strict=True
        ):
            rows.append(
                {"image_id": number, "category_id": label + 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "score": score}
            )
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = json.loads(json_text([("", Sample(Path(), (500, 500), each)) for each in truths], VOC_CLASSES))
        truth.createIndex()
        results = truth.loadRes(rows)

    def theirs() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            judge = COCOeval(truth, results, "bbox")
            judge.params.iouThrs, judge.params.areaRng, judge.params.maxDets = np.array([0.5]), [[0, 1e10]], [100]
            judge.evaluate()
            judge.accumulate()

    jobs: Jobs = {"ours": partial(mean_average_precision, found, truths), "pycocotools, one IoU and one size": theirs}
    race("mAP at IoU 0.5: 5,000 images, 200,000 detections", jobs, rounds=1, repeats=1)


if __name__ == "__main__":
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as temporary:
        for part in (v1, later, scoring):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(temporary))

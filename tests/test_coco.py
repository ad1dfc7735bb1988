import contextlib
import io

import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from yolo_teach import InputError
from yolo_teach.boxes import Detections, Truth
from yolo_teach.coco import coco_average_precision, coco_match
from yolo_teach.metrics import TRUE_POSITIVE, match

CLASSES = ("a", "b", "c", "never there")


def scene(detections, whole_pixels):
    """Objects that overlap, some of them crowds, and rough copies of them with tied scores."""
    count = int(torch.randint(7, ()))
    corner, size = 40 * torch.rand(count + 1, 2), 10 + 40 * torch.rand(count + 1, 2)
    boxes, labels = torch.cat([corner, corner + size], dim=1), torch.randint(3, (count + 1,))
    copied = torch.randint(count + 1, (int(torch.randint(detections, ())),))
    guesses = boxes[copied] + 4 * torch.rand(len(copied), 1) * (2 * torch.rand(len(copied), 4) - 1)
    guessed = torch.where(torch.rand(len(copied)) < 0.8, labels[copied], torch.randint(4, (len(copied),)))
    if whole_pixels:  # so that IoUs tie, and land on the thresholds
        boxes, guesses = (boxes / 2).round(), (guesses / 2).round()
    found = Detections(guesses, torch.rand(len(copied)).round(decimals=2), guessed, CLASSES)
    return found, Truth(boxes[:count], labels[:count], torch.rand(count) < 0.15)


def pycocotools_ap(detections, truths):
    def row(image, box, label, **more):
        x1, y1, x2, y2 = box.tolist()
        return {"image_id": image, "bbox": [x1, y1, x2 - x1, y2 - y1], "category_id": int(label), "area": 9, **more}

    objects = [
        row(n, *each[:2], iscrowd=int(each[2]))
        for n, t in enumerate(truths)
        for each in zip(t.boxes, t.labels, t.difficult, strict=True)
    ]
    found = [
        row(n, *each[:2], score=float(each[2]))
        for n, d in enumerate(detections)
        for each in zip(d.boxes, d.labels, d.scores, strict=True)
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": n} for n in range(len(truths))],
            "categories": [{"id": n} for n in range(len(CLASSES))],
            "annotations": [{"id": n, **each} for n, each in enumerate(objects, 1)],
        }
        truth.createIndex()
        judge = COCOeval(truth, truth.loadRes(found), "bbox")
        judge.evaluate()
        judge.accumulate()
        judge.summarize()
    return judge.stats[0], judge.eval["precision"][:, :, :3, 0, -1].mean(axis=(0, 1)).tolist()


@pytest.mark.parametrize("whole_pixels", [False, True])
@pytest.mark.parametrize(("images", "most"), [(40, 15), (25, 40), (12, 600)])
def test_it_agrees_with_pycocotools(images, most, whole_pixels):
    detections, truths = zip(*(scene(most, whole_pixels) for _ in range(images)), strict=True)
    score, (mean, each) = coco_average_precision(detections, truths), pycocotools_ap(detections, truths)
    assert score.mean_ap == pytest.approx(mean, abs=1e-6)
    assert list(score.ap.values()) == pytest.approx(each, abs=1e-6)
    assert "COCO, IoU 0.5 to 0.95" in str(score)


def test_coco_gives_a_second_choice_and_voc_does_not():
    truth = Truth(torch.tensor([[0.0, 0, 10, 10], [3, 0, 13, 10]]), torch.tensor([0, 0]), torch.tensor([False, False]))
    found = Detections(
        torch.tensor([[0.0, 0, 10, 10], [1, 0, 11, 10]]), torch.tensor([0.9, 0.8]), truth.labels, CLASSES
    )
    assert (coco_match(found, truth)[:, 0] == TRUE_POSITIVE).tolist() == [True, True]
    assert (match(found, truth) == TRUE_POSITIVE).tolist() == [True, False]
    assert coco_average_precision([found[:0]], [truth]).mean_ap == 0
    with pytest.raises(InputError, match="no object"):
        coco_average_precision([found], [truth[:0]])

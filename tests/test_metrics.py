import numpy as np
import pytest
import torch
from mean_average_precision import MetricBuilder
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from yolo_teach.boxes import Detections, Truth
from yolo_teach.errors import InputError
from yolo_teach.metrics import FALSE_POSITIVE, IGNORED, TRUE_POSITIVE, average_precision, match, mean_average_precision

CLASSES = ("a", "b", "c")
A, B, C, NOWHERE = [0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [90, 90, 99, 99]


def found(*boxes, labels=None):
    """Detections in falling order of score."""
    labels = torch.tensor(labels or [0] * len(boxes)).long()
    return Detections(torch.tensor(boxes).float().view(-1, 4), torch.linspace(0.9, 0.1, len(boxes)), labels, CLASSES)


def truth(*boxes, difficult=()):
    flags = torch.tensor([box in difficult for box in boxes]).bool()
    return Truth(torch.tensor(boxes).float().view(-1, 4), torch.zeros(len(boxes)).long(), flags)


@pytest.mark.parametrize(
    ("detections", "objects", "eleven", "area"),
    [
        (found(), truth(A), 0, 0),
        (found(A), truth(A), 1, 1),
        (found(A), truth(A, B), 6 / 11, 0.5),
        (found(NOWHERE, A, B), truth(A, B, C), 14 / 33, 4 / 9),
        (found(A), truth(A, B, difficult=[B]), 1, 1),
        (found(B, B, A), truth(A, B, difficult=[B]), 1, 1),
        (found(A, A, B), truth(A, B), (6 + 5 * 2 / 3) / 11, (1 + 2 / 3) / 2),
        (found(A, labels=[1]), truth(A), 0, 0),
    ],
)
def test_worked_cases(detections, objects, eleven, area):
    for method, expected in (("11-point", eleven), ("area", area)):
        score = mean_average_precision([detections], [objects], method)
        assert score.ap == {"a": pytest.approx(expected)}
        assert method in str(score)


@pytest.mark.parametrize(
    ("detections", "objects", "verdicts"),
    [
        (found(A), truth(), [FALSE_POSITIVE]),
        (found([0, 0, 10, 5]), truth(A), [TRUE_POSITIVE]),  # IoU of exactly 0.5
        (found([0, 0, 10, 4.9]), truth(A), [FALSE_POSITIVE]),
        (found(A, A), truth(A, [1, 0, 11, 10]), [TRUE_POSITIVE, FALSE_POSITIVE]),  # no second choice
        (found(A), truth([1, 0, 11, 10], A, difficult=[A]), [IGNORED]),
    ],
)
def test_matching(detections, objects, verdicts):
    assert match(detections, objects).tolist() == verdicts


def test_a_recall_of_exactly_three_tenths_is_reached():
    assert average_precision(torch.ones(3).bool(), 10) == pytest.approx(4 / 11)


def test_nothing_to_find_is_an_error_and_not_a_score():
    with pytest.raises(InputError, match="undefined"):
        mean_average_precision([found(A)], [truth(A, difficult=[A])])


def random_images(spacing, guesses, difficult_share):
    images = []
    for _ in range(25):
        corner = torch.stack([spacing * torch.arange(5.0), 20 * torch.rand(5)], dim=1)
        boxes, labels = torch.cat([corner, corner + 30 + 20 * torch.rand(5, 2)], dim=1), torch.randint(3, (5,))
        count = 5 * guesses
        guessed = torch.where(torch.rand(count) < 0.8, labels.repeat(guesses), torch.randint(3, (count,)))
        detections = Detections(
            boxes.repeat(guesses, 1) + 5 * torch.randn(count, 4), torch.rand(count), guessed, CLASSES
        )
        images.append((detections, Truth(boxes, labels, torch.rand(5) < difficult_share)))
    return images


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("method", "recalls"), [("11-point", np.arange(11) / 10), ("area", None)])
def test_crowded_images_agree_with_the_mean_average_precision_package(method, recalls):
    images = random_images(spacing=8, guesses=3, difficult_share=0)  # it counts difficult objects in recall
    theirs, inclusive = MetricBuilder.build_evaluation_metric("map_2d", num_classes=3), torch.tensor([1, 1, 0, 0])
    for detections, objects in images:
        theirs.add(
            torch.column_stack([detections.boxes + inclusive, detections.labels, detections.scores]).numpy(),
            torch.column_stack([objects.boxes + inclusive, objects.labels, torch.zeros(5, 2)]).numpy(),
        )
    expected = [each["ap"] for each in theirs.value(0.5, recalls)[0.5].values()]
    assert list(mean_average_precision(*zip(*images, strict=True), method).ap.values()) == pytest.approx(expected)


def test_difficult_objects_agree_with_pycocotools():
    """Its matching is VOC's where objects lie apart, and an object outside its size range acts as a difficult one."""
    images = random_images(spacing=100, guesses=1, difficult_share=0.3)

    def row(image, box, label, **rest):
        return {
            "image_id": image,
            "bbox": [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()],
            "category_id": int(label),
            **rest,
        }

    truths, results = [], []
    for image, (detections, objects) in enumerate(images):
        for box, label, difficult in zip(objects.boxes, objects.labels, objects.difficult, strict=True):
            truths.append(row(image, box, label, id=len(truths) + 1, iscrowd=0, area=-1 if difficult else 1))
        for box, label, score in zip(detections.boxes, detections.labels, detections.scores, strict=True):
            results.append(row(image, box, label, score=float(score)))
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": i} for i in range(25)],
        "categories": [{"id": c} for c in range(3)],
        "annotations": truths,
    }
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    theirs.params.iouThrs, theirs.params.recThrs = np.array([0.5]), np.arange(11) / 10
    theirs.evaluate()
    theirs.accumulate()

    expected = theirs.eval["precision"][0, :, :, 0, -1].mean(axis=0).tolist()
    assert list(mean_average_precision(*zip(*images, strict=True)).ap.values()) == pytest.approx(expected)

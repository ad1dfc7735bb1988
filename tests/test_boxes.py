import pytest
import torch
from torchvision import ops

from yolo_teach.boxes import Detections, cxcywh_to_xyxy, iou, nms, pixels_to_unit, unit_to_pixels, xyxy_to_cxcywh


def random_boxes(count):
    corner = 100 * torch.rand(count, 2)
    return torch.cat([corner, corner + 1 + 60 * torch.rand(count, 2)], dim=1)


def test_conversions_agree_with_torchvision_and_invert():
    boxes = random_boxes(50)
    torch.testing.assert_close(xyxy_to_cxcywh(boxes), ops.box_convert(boxes, "xyxy", "cxcywh"))
    torch.testing.assert_close(cxcywh_to_xyxy(xyxy_to_cxcywh(boxes)), boxes)
    torch.testing.assert_close(unit_to_pixels(pixels_to_unit(boxes, (640, 480)), (640, 480)), boxes)
    assert pixels_to_unit(torch.tensor([0.0, 120, 320, 480]), (640, 480)).tolist() == [0, 0.25, 0.5, 1]


def test_iou_agrees_with_torchvision():
    a, b = random_boxes(40), random_boxes(30)
    torch.testing.assert_close(iou(a[:, None], b), ops.box_iou(a, b))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([0, 0, 2, 2], [0, 0, 2, 2], 1),
        ([0, 0, 2, 2], [1, 1, 3, 3], 1 / 7),
        ([0, 0, 2, 2], [2, 0, 4, 2], 0),
        ([0, 0, 1, 1], [5, 5, 6, 6], 0),
        ([1, 1, 1, 1], [1, 1, 1, 1], 0),
        ([2, 2, 0, 0], [0, 0, 2, 2], 0),
    ],
)
def test_iou_worked_cases(a, b, expected):
    assert iou(torch.tensor(a).float(), torch.tensor(b).float()).item() == pytest.approx(expected)


@pytest.mark.parametrize("count", [0, 1, 80])
@pytest.mark.parametrize("max_iou", [0, 0.4, 1])
def test_nms_agrees_with_a_slow_loop(count, max_iou):
    found = Detections(random_boxes(count), torch.rand(count), torch.randint(3, (count,)), ("a", "b", "c"))
    kept = []
    for i in found.scores.argsort(descending=True).tolist():
        if all(found.labels[i] != found.labels[k] or iou(found.boxes[i], found.boxes[k]) <= max_iou for k in kept):
            kept.append(i)
    assert nms(found, max_iou).scores.tolist() == found.scores[kept].tolist()


def test_detections_index_iterate_and_print():
    found = Detections(
        torch.tensor([[1.0, 2, 3, 4], [5, 6, 7, 8]]), torch.tensor([0.5, 0.25]), torch.tensor([1, 0]), ("a", "b")
    )
    assert found[found.scores > 0.3].to_list() == [{"label": "b", "score": 0.5, "box": [1, 2, 3, 4]}]
    assert [each.names for each in found] == [["b"], ["a"]]
    assert repr(found[:0]) == "no detections"


@pytest.mark.parametrize(("boxes", "scores", "message"), [((2, 5), (2,), "boxes"), ((2, 4), (3,), "scores")])
def test_detections_refuse_shapes_that_disagree(boxes, scores, message):
    with pytest.raises(ValueError, match=message):
        Detections(torch.zeros(boxes), torch.zeros(scores), torch.zeros(2), ("a",))

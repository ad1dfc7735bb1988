import numpy as np
import pytest
import torch
from PIL import Image

import yolo_teach
from yolo_teach.boxes import iou
from yolo_teach.grid import Grid
from yolo_teach.zoo.names import WEIGHTS

# Model-labelled, by eye.
IN_THE_CLASSIC_PHOTO = {"dog": [130, 220, 315, 540], "bicycle": [120, 130, 570, 435], "car": [468, 76, 690, 170]}


def test_voc_boxes_the_dog_the_bicycle_and_the_car(voc):
    found = voc(yolo_teach.photo("dog"))
    assert sorted(found.names) == sorted(IN_THE_CLASSIC_PHOTO)
    for name, box in zip(found.names, found.boxes, strict=True):
        assert iou(box, torch.tensor(IN_THE_CLASSIC_PHOTO[name])) > 0.5


def test_voc_is_a_small_yolov1(voc):
    assert voc.network.grid == Grid(7, 2, 20)
    assert (WEIGHTS / "voc.safetensors").stat().st_size < 10**7


def test_boxes_are_in_pixels_of_the_image_whatever_its_size(voc):
    small = yolo_teach.photo("dog")
    before, after = voc(small)[0], voc(np.array(small.resize((3072, 1152))))[0]
    assert iou(before.boxes * torch.tensor([4, 2, 4, 2]), after.boxes) > 0.9


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (640, 480)])
def test_a_blank_image_has_no_objects(voc, size):
    assert len(voc(Image.new("RGB", size, "grey"))) == 0


def test_a_threshold_out_of_range_is_refused(tiny):
    with pytest.raises(yolo_teach.InputError, match="from 0 to 1, not 50"):
        tiny()(yolo_teach.photo(), threshold=50)


def test_broken_weights_are_an_error_and_not_an_empty_answer(tiny):
    detector = tiny()
    detector.network.body[-1].bias.data[0] = torch.nan
    with pytest.raises(yolo_teach.InputError, match="not finite"):
        detector(yolo_teach.photo())


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(yolo_teach.InputError, match=r"no such file.*voc"):
        yolo_teach.load("vco")

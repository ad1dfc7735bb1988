from random import Random

import numpy as np
import pytest
import torch

from yolo_teach.boxes import Truth, area
from yolo_teach.data.augment.collage import Collages


def squares(side, labels, height=160, width=224):
    """An image for each label, with one square in that channel. A label of None is an empty image."""
    images, truths, random = np.zeros((len(labels), 3, height, width), np.uint8), [], Random(0)
    for image, label in zip(images, labels, strict=True):
        x, y = random.randint(0, width - side), random.randint(0, height - side)
        truth = Truth(
            torch.tensor([[x, y, x + side, y + side]]).float(), torch.tensor([label or 0]), torch.zeros(1) > 0
        )
        if label is not None:
            image[label, y : y + side, x : x + side] = 255
        truths.append(truth[: label is not None])
    return Collages(images, truths)


@pytest.mark.parametrize("side", [12, 40, 150])
def test_each_box_lies_on_its_object_and_few_objects_go_without(side):
    collages, painted, boxed = squares(side, [0, 1, 2, None] * 3), 0, 0
    for seed in range(20):
        pixels, truth = collages.make(Random(seed))
        assert pixels.shape == (3, 160, 224)
        assert ((truth.boxes >= 0) & (truth.boxes <= torch.tensor([224, 160] * 2))).all()
        for (x1, y1, x2, y2), label in zip(truth.boxes.round().long().tolist(), truth.labels, strict=True):
            assert (pixels[label, y1 + 1 : y2 - 1, x1 + 1 : x2 - 1] > 127).all()
        painted, boxed = painted + int((pixels > 127).sum()), boxed + float(area(truth.boxes).sum())
    assert boxed == pytest.approx(painted, rel=0.05)


def test_small_objects_come_in_numbers_and_a_rare_class_more_often():
    collages = squares(12, [0] * 16 + [1])
    labels = torch.cat([collages.make(Random(seed))[1].labels for seed in range(40)])
    assert len(labels) > 10 * 40
    assert float(labels.float().mean()) == pytest.approx(1 / 5, abs=0.06)  # by the root: 4 to 1, where it was 16 to 1


def test_large_objects_are_not_cut_up():
    collages = squares(150, [0, 1])
    assert {len(collages.make(Random(seed))[1]) for seed in range(20)} == {1}


def test_images_without_objects_give_a_collage_without_any():
    pixels, truth = squares(12, [None, None]).make(Random(0))
    assert (int(pixels.max()), len(truth)) == (0, 0)

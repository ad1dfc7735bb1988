from random import Random

import numpy as np
import pytest
from PIL import Image

from yolo_teach import photo
from yolo_teach.data.augment.styles import restyle


@pytest.mark.parametrize("seed", range(12))
def test_a_style_changes_the_look_and_leaves_an_object_in_its_place(seed):
    image = Image.new("RGB", (160, 120), "white")
    image.paste("black", (100, 20, 140, 60))
    grey = np.asarray(restyle(image, Random(seed)).convert("L"))
    rows, columns = np.where(grey < (int(grey.min()) + np.median(grey)) / 2)
    assert np.percentile([columns, rows], [2, 98], axis=1).ravel() == pytest.approx([100, 20, 140, 60], abs=6)

    dog = photo().resize((96, 96))
    assert restyle(dog, Random(seed)) == restyle(dog, Random(seed)) != dog
    assert dog == photo().resize((96, 96))

import numpy as np
import pytest
import torch
from torchvision.ops import masks_to_boxes

from yolo_teach import InputError, evaluate, load, read_dataset
from yolo_teach.boxes import area, iou
from yolo_teach.cli import main
from yolo_teach.data.shapes import CLASSES, STYLES, Shapes


@pytest.mark.parametrize("seed", range(12))
def test_the_box_is_tight_and_the_label_is_the_shape(seed):
    image, truth = Shapes(count=(1, 1)).draw(seed)
    pixels = np.asarray(image, float)
    distance = torch.tensor(np.abs(pixels - np.median(pixels, axis=(0, 1))).sum(axis=-1))
    torch.testing.assert_close(
        masks_to_boxes(distance[None] > 0) + torch.tensor([0, 0, 1, 1]), truth.boxes, atol=1, rtol=0
    )
    share = {"circle": np.pi / 4, "square": 1, "triangle": 0.5}[CLASSES[truth.labels]]
    assert float((distance / distance.max()).sum() / area(truth.boxes)) == pytest.approx(share, abs=0.05)


def test_size_crowding_and_style_are_controls():
    boxes = Shapes(pixels=200, size=(0.05, 0.1), count=(20, 20), overlap=0).draw(0)[1].boxes
    assert len(boxes) == 20
    assert area(boxes).sqrt().clamp(10, 20).equal(area(boxes).sqrt())
    assert iou(boxes[:, None], boxes).equal(torch.eye(20))
    assert len({Shapes(style=style).draw(0)[0].tobytes() for style in STYLES * 2}) == 3
    with pytest.raises(InputError, match="least, then most"):
        Shapes(count=(3, 1))


def test_what_is_written_reads_back_and_nothing_is_overwritten(tmp_path):
    command = ["data", "shapes", str(tmp_path / "mine"), "--train", "8", "--val", "4", "--count", "0", "4"]
    assert [main(command), main(command)] == [0, 1]
    train, val = (read_dataset(tmp_path / "mine", split) for split in ("train", "val"))
    assert len({each.fingerprint for each in train.samples + val.samples}) == 12
    for sample in train.with_classes(CLASSES).samples:
        truth = Shapes(count=(0, 4)).draw(f"0-{sample.path.stem}")[1]
        assert (sample.truth.boxes.tolist(), sample.truth.labels.tolist()) == (
            truth.boxes.tolist(),
            truth.labels.tolist(),
        )


def test_the_shipped_model_scores_85_on_shapes_that_it_has_not_seen(tmp_path):
    Shapes().write(tmp_path / "new", train=0, val=300, seed=12345)
    assert evaluate(load("shapes"), read_dataset(tmp_path / "new", "val")).mean_ap > 0.85

from dataclasses import replace

import pytest
import torch

from yolo_teach import InputError, evaluate, read_dataset
from yolo_teach.boxes import Truth, pixels_to_unit
from yolo_teach.evaluation import Results, run_on


def perfect_tensors(detector, dataset):
    samples = dataset.with_classes(detector.classes).samples
    boxes = [pixels_to_unit(each.truth.boxes, each.size) for each in samples]
    return detector.network.grid.encode(boxes, [each.truth.labels for each in samples])[0]


def test_a_right_box_that_scores_a_tenth_counts(tiny, voc_folder):
    detector, dataset = tiny(), read_dataset(voc_folder, "val")
    tensors = perfect_tensors(detector, dataset)
    tensors[..., [4, 9]] *= 0.1
    assert Results.of(detector, tensors, dataset).score().mean_ap == 1


def test_classes_are_matched_by_name(tiny, voc_folder):
    detector, dataset = tiny(("red", "green", "blue")), read_dataset(voc_folder, "val")
    tensors = perfect_tensors(detector, dataset)
    assert Results.of(detector, tensors, dataset).score().ap == {"red": 1, "blue": 1}
    assert Results.of(detector, tensors, replace(dataset, classes=("pink", "red"))).score().ap == {"red": 1, "pink": 0}
    with pytest.raises(InputError, match="no name in common"):
        evaluate(tiny(("cat",)), dataset)


def test_two_objects_in_one_cell_both_count(tiny, voc_folder):
    detector, dataset = tiny(), read_dataset(voc_folder, "val")
    truth = Truth(torch.tensor([[10.0, 10, 110, 80], [50, 40, 70, 50]]), torch.tensor([0, 0]), torch.zeros(2).bool())
    dataset = replace(dataset, samples=(replace(dataset[0], truth=truth),))
    assert Results.of(detector, perfect_tensors(detector, dataset), dataset).score("area").mean_ap == 0.5


def test_a_cut_image_is_named_and_the_others_are_scored(tiny, voc_folder, caplog):
    path = voc_folder / "JPEGImages/22.jpg"
    path.write_bytes(path.read_bytes()[:-200])
    assert evaluate(tiny(), read_dataset(voc_folder, "val")).images == 5
    assert "22.jpg: damaged" in caplog.text


def test_kept_outputs_are_used_only_for_the_same_weights_and_images(tiny, voc_folder, tmp_path, monkeypatch):
    detector, val, folder = tiny(), read_dataset(voc_folder, "val"), tmp_path / "outputs"
    first = run_on(detector, val, folder)
    with monkeypatch.context() as patch:
        patch.setattr(detector, "predict", None)
        assert torch.equal(run_on(detector, val, folder).outputs[3].tensor, first.outputs[3].tensor)
    run_on(detector, read_dataset(voc_folder, "train"), folder)
    detector.network.body[-1].bias.data += 0.1
    assert not torch.equal(run_on(detector, val, folder).outputs[3].tensor, first.outputs[3].tensor)
    assert len(list(folder.iterdir())) == 3

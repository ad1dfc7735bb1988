from dataclasses import replace

import pytest
import torch

from yolo_teach import create, read_dataset
from yolo_teach.data.augment import Augmentation
from yolo_teach.training import Recipe
from yolo_teach.training.batches import Batches
from yolo_teach.training.cache import Cache
from yolo_teach.training.tasks import Detection


def cache(dataset, **changes):
    detector = create("yolov3-tiny", dataset.classes, size=128, width=0.05)  # which sets an image between bars
    task = Detection(detector, Recipe(batch_size=10, augmentation=Augmentation(**changes)), detector.family)
    return Cache(task, dataset, "", restyled="restyle" in changes)


@pytest.fixture
def data(voc_folder):
    return read_dataset(voc_folder, "train")


def test_a_restyled_copy_has_its_own_images_targets(data):
    plain, mixed = (list(Batches(each).of_epoch(1)) for each in (cache(data), cache(data, restyle=0.5)))
    changed = 0
    for before, after in zip(plain, mixed, strict=True):
        assert torch.equal(before.targets, after.targets)
        changed += int((before.inputs != after.inputs).flatten(1).any(dim=1).sum())
    assert 4 < changed < 16
    assert sum(map(len, cache(data, restyle=0.5).in_order(8))) == len(data)


def test_a_collages_targets_lie_on_objects_of_their_class(data):
    middles = [replace(each.truth, boxes=each.truth.boxes + torch.tensor([18, 14, -18, -14])) for each in data]
    small = replace(data, samples=tuple(replace(each, truth=own) for each, own in zip(data, middles, strict=True)))
    batch = next(Batches(cache(small, collage=1, flip=True)).of_epoch(1))
    objects = batch.targets[..., 4] >= 0
    assert objects.sum() > 40
    for image, (x1, y1, x2, y2, label, _) in zip(objects.nonzero()[:, 0], batch.targets[objects], strict=True):
        red, _, blue = batch.inputs[image, :, int(64 * (y1 + y2)), int(64 * (x1 + x2))]
        assert data.classes[int(label)] == ("red" if red > blue + 0.5 else "blue" if blue > red + 0.5 else None)


def test_two_processes_share_the_batch_that_one_would_get(data):
    whole, *halves = (
        next(Batches(cache(data, collage=0.5, restyle=0.5), *team).of_epoch(3)).inputs
        for team in ((0, 1), (0, 2), (1, 2))
    )
    assert torch.equal(torch.stack(halves, dim=1).flatten(0, 1), whole)


def test_dropout_takes_whole_channels_from_each_images_features(tiny, data):
    plain, thinned = (
        next(
            Batches(Cache(Detection(tiny(), Recipe(augmentation=changes), tiny().family), data, "")).of_epoch(1)
        ).inputs.flatten(2)
        for changes in (Augmentation(), Augmentation(dropout=0.25))
    )
    kept = thinned.any(dim=2)
    torch.testing.assert_close(0.75 * thinned[kept], plain[kept])
    assert float(kept.sum() / plain.any(dim=2).sum()) == pytest.approx(0.75, abs=0.05)
    assert not torch.equal(kept[0], kept[1])

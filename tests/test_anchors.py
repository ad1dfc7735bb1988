from dataclasses import replace

import pytest
import torch

from yolo_teach import InputError, create, evaluate, load, photo, read_dataset, summary, train
from yolo_teach.anchor_loss import anchor_loss, is_ignored
from yolo_teach.anchors import Anchors, Scale, cluster, mean_best_iou
from yolo_teach.boxes import cxcywh_to_xyxy, xyxy_to_cxcywh
from yolo_teach.data.augment import Augmentation
from yolo_teach.presets import RECIPES

SIZES = ((0.1, 0.1), (0.1, 0.3), (0.5, 0.4))
SCALES = (Scale(2, 2, (2,)), Scale(4, 4, (0, 1)))


def layout(version=3):
    return Anchors(version, SIZES, SCALES, 2, 0.5)


def boxes(*rows):
    return cxcywh_to_xyxy(torch.tensor(rows).view(-1, 4))


def test_clustering_finds_planted_shapes_and_more_anchors_fit_better():
    planted = torch.tensor(SIZES)
    sizes = planted.repeat(100, 1) * (1 + 0.05 * torch.randn(300, 2))
    torch.testing.assert_close(cluster(sizes, 3), planted, rtol=0.03, atol=0)
    fits = [mean_best_iou(sizes, cluster(sizes, k)) for k in (1, 2, 3, 6)]
    assert fits == sorted(fits)
    assert cluster(torch.ones(2, 2), 5).tolist() == [[1, 1]] * 5


def test_the_anchor_chooses_the_scale_and_the_centre_the_cell():
    found = boxes([0.7, 0.3, 0.5, 0.5], [0.3, 0.6, 0.1, 0.25], [1, 1, 0.1, 0.1], [0.3, 0.6, 0.08, 0.2])
    owners = layout().assign(found)
    assert sorted(owners.values()) == [0, 1, 2]
    cells = [(0, 0, 1), (1, 2, 1), (1, 3, 3)]
    for predictor, k in owners.items():
        own = layout().of_cell(*cells[k])
        assert own.start <= predictor < own.stop
    assert layout().encode([found], [torch.zeros(4)])[1] == 1  # the last lost its slot to a larger box


@pytest.mark.parametrize("version", [2, 3, 4])
@pytest.mark.parametrize("seed", range(5))
def test_the_output_that_decodes_to_the_truth_has_no_loss(version, seed):
    torch.manual_seed(seed)
    anchors, truth = (
        layout(version),
        cxcywh_to_xyxy(torch.cat([0.3 + 0.4 * torch.rand(1, 2), 0.05 + 0.5 * torch.rand(1, 2)], 1)),
    )
    targets, _ = anchors.encode([truth], [torch.tensor([1])])
    slot, (centre, size) = int(targets[0, 0, 5]), xyxy_to_cxcywh(truth)[0].chunk(2)
    cell, cells, anchor, _ = (each[slot] for each in anchors.predictors)
    output = torch.zeros(1, 36, 7).index_fill(2, torch.tensor(4), -30)
    output[0, slot] = torch.cat([(centre * cells - cell).logit(), (size / anchor).log(), torch.tensor([30, -30, 30])])
    torch.testing.assert_close(anchors.unit_boxes(output[0, :, :4])[slot], truth[0])
    assert sum(anchor_loss(output, targets, anchors).values()) == pytest.approx(0, abs=1e-4)
    assert sum(anchor_loss(output + 0.3, targets, anchors).values()) > 0.05


@pytest.mark.parametrize("version", [2, 3, 4])
def test_the_loss_is_per_image_and_finite_with_no_objects_and_wild_outputs(version):
    anchors, labels = layout(version), [torch.tensor([0]), torch.zeros(0)]
    output = (40 * torch.randn(2, 36, 7)).requires_grad_()
    targets, _ = anchors.encode([boxes([0.95, 0.05, 0.1, 0.1]), boxes()], labels)
    terms = anchor_loss(output, targets, anchors)
    torch.testing.assert_close(anchor_loss(output.repeat(2, 1, 1), targets.repeat(2, 1, 1), anchors), terms)
    sum(terms.values()).backward()
    assert output.grad.isfinite().all()
    empty = anchor_loss(output[1:], anchors.encode([boxes()], labels[1:])[0], anchors)
    assert [name for name, term in empty.items() if term] == ["no_object"]


def test_a_good_box_from_another_slot_is_ignored():
    targets, _ = layout().encode([boxes([0.375, 0.375, 0.1, 0.18])], [torch.tensor([0])])
    assert torch.where(is_ignored(torch.zeros(1, 36, 7), targets, layout())[0])[0].tolist() == [14, 15]


@pytest.mark.parametrize("name", ["yolov2-tiny", "yolov3-tiny", "yolov4-tiny"])
def test_each_version_learns_and_its_checkpoint_gives_the_same(name, voc_folder, tmp_path):
    images = read_dataset(voc_folder, "train")
    detector = create(name, images.classes, size=64, width=0.125, anchors_from=images)
    still = Augmentation()
    recipe = replace(RECIPES["anchors"], learning_rate=0.01, augmentation=still, holdout=0, epochs=60, check_every=60)
    train(detector, images, recipe, tmp_path / "run")
    assert evaluate(detector, images).mean_ap > 0.8
    torch.testing.assert_close(
        load(tmp_path / "run").look(photo()).tensor, detector.look(photo()).tensor, atol=1e-3, rtol=0
    )
    assert len(load(tmp_path / "run", size=128).look(photo()).tensor) == 4 * len(detector.look(photo()).tensor)


@pytest.mark.parametrize("head", ["yolov2", "yolov3", "yolov4-tiny"])
def test_a_head_on_a_backbone_trains_with_mosaics_and_needs_no_download_afterwards(
    head, backbone_folder, voc_folder, tmp_path
):
    images = read_dataset(voc_folder, "train")
    detector = create(f"{head}:test_resnet.r160_in1k", images.classes, size=64, width=0.25, backbone=backbone_folder)
    before = {name: each.clone() for name, each in detector.network.named_parameters()}
    train(detector, images, replace(RECIPES["anchors"], epochs=2), tmp_path / "run")
    moved = [not torch.equal(each, before[name]) for name, each in detector.network.body[0].named_parameters("body.0")]
    assert (moved[0], moved[-1]) == (False, True)  # the backbone's first layers stay frozen
    back = load(tmp_path / "run")
    torch.testing.assert_close(back.look(photo()).tensor, detector.look(photo()).tensor, atol=1e-3, rtol=0)
    assert [row.layer for row in summary(back.network)] == ["backbone", "head"]


def test_a_mosaic_keeps_each_box_on_its_object():
    corners = 0.5 * torch.rand(8, 2)
    unit_boxes = [torch.cat([each, each + 0.45])[None].mul(40).round() / 40 for each in corners]
    pixels = torch.zeros(8, 3, 40, 40)
    for number, box in enumerate(unit_boxes):
        x1, y1, x2, y2 = (40 * box[0]).round().long()
        pixels[number, :, y1:y2, x1:x2] = number + 1
    views, labels = Augmentation(mosaic=1).draw(8, torch.Generator().manual_seed(0)), list(torch.arange(8)[:, None])
    views.join_boxes(unit_boxes, labels)
    assert sum(len(each.unique()) > 1 for each in labels) >= 1
    for image, found, names in zip(views.join(pixels), unit_boxes, labels, strict=True):
        for (x1, y1, x2, y2), name in zip((40 * found).round().long(), names, strict=True):
            assert (image[:, y1 + 1 : y2 - 1, x1 + 1 : x2 - 1] == name + 1).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: create("yolov3-tiny", size=100), "multiple of 32"),
        (lambda: create("yolov3-tiny", S=5), "S and B cannot be set"),
        (lambda: create("yolov3-tiny", anchors=[(1, 1)]), "picks from the 1 anchors"),
        (lambda: load("shapes", size=64), "only one with anchors"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()

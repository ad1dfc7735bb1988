"""YOLOv2 and v3 against Debian's Darknet, and what is newer than that against OpenCV."""

import os
import re
import struct
import subprocess

import cv2
import numpy as np
import pytest
import torch
from libdarknet import CFGS, Darknet
from torch import nn

from yolo_teach import create, load, photo
from yolo_teach.anchor_loss import anchor_loss
from yolo_teach.boxes import cxcywh_to_xyxy, window_to_pixels, xyxy_to_cxcywh
from yolo_teach.cli import main
from yolo_teach.darknet.cfg import read_cfg
from yolo_teach.darknet.files import write_darknet
from yolo_teach.darknet.weights import write_weights
from yolo_teach.grid import Grid
from yolo_teach.inference.model import to_input
from yolo_teach.models import later


@pytest.fixture(autouse=True)
def darknet(program):
    return program("darknet")


@torch.no_grad()
def lively(network):
    """Random weights, with batch norm's statistics taken from a photo, so that every output depends on the image."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
            module.weight.uniform_(0.4, 0.8)
            module.bias.normal_(0.3, 0.2)
        elif isinstance(module, nn.Conv2d) and module.bias is not None:
            module.bias.normal_(0, 0.3)
            module.weight.normal_(0, module.weight[0].numel() ** -0.5)
    network.train()(torch.stack([to_input(photo(name), network.design) for name in ("dog", "horses")]))
    return network.eval()


def from_cfg(text, folder):
    (folder / "x.cfg").write_text(text)
    design, grid = read_cfg(folder / "x.cfg")
    write_weights(folder / "x.weights", lively(design.build(grid)).body)
    return load(folder / "x.weights"), folder / "x.cfg", folder / "x.weights"


def assert_like_darknet(detector, cfg, weights):
    image, theirs = photo(), Darknet(cfg, weights)
    look = detector.look(image)
    theirs.predict(np.asarray(image), 1, "letterbox_image")
    boxes, scores = theirs.boxes(*image.size, len(look.classes))
    ours = xyxy_to_cxcywh(window_to_pixels(look.predictions.unit_boxes, look.window))
    order = torch.arange(len(ours))
    if look.anchors.version == 2:  # there, Darknet lists all the cells of one anchor first
        order = order.view(-1, len(look.anchors.unit_sizes)).T.flatten()
    np.testing.assert_allclose(ours[order] / image.width, boxes / image.width, atol=1e-3, rtol=1e-3)
    np.testing.assert_allclose(look.scores()[order], scores, atol=1e-3, rtol=0)
    assert (look.scores() - detector.look(photo("horses")).scores()).abs().max() > 0.02


@pytest.mark.parametrize("file", ["yolov2-voc", "yolov2-tiny-voc", "yolov3", "yolov3-tiny", "yolov3-spp"])
@pytest.mark.slow
def test_a_released_cfg_gives_darknets_boxes_and_scores(file, tmp_path):
    text = (CFGS / f"{file}.cfg").read_text()
    if (name := file.removesuffix("-voc")) in later.NETWORKS:
        design, ours = read_cfg(CFGS / f"{file}.cfg")[0], later.design(name)
        assert design.layers == ours.layers
        np.testing.assert_allclose(design.anchors, ours.anchors, atol=0.01)
    for key, value in {"width": 128, "height": 96, "batch": 1, "subdivisions": 1}.items():
        text = re.sub(rf"(?m)^{key} *=.*", f"{key}={value}", text)
    assert_like_darknet(*from_cfg(text, tmp_path))
    (tmp_path / "x.weights").unlink()


@pytest.mark.parametrize("name", ["yolov2", "yolov3-tiny"])
def test_an_export_gives_the_same_in_darknet(name, tmp_path):
    detector = create(name, "abc", size=128, width=0.25)
    weights, cfg, _ = write_darknet(lively(detector.network), detector.classes, tmp_path / "x.weights")
    assert_like_darknet(detector, cfg, weights)


def assert_like_opencv(detector, cfg, weights):
    pixels, net = to_input(photo(), detector.network.design)[None], cv2.dnn.readNetFromDarknet(str(cfg), str(weights))
    net.setInput(pixels.contiguous().numpy())
    rows, look = np.concatenate(net.forward(net.getUnconnectedOutLayersNames())), detector.look(photo())
    boxes = xyxy_to_cxcywh(look.anchors.unit_boxes(look.tensor[:, :4]))
    np.testing.assert_allclose(torch.cat([boxes, look.objectness[:, None]], 1), rows[:, :5], atol=1e-3, rtol=1e-3)
    shown = rows[:, 5:] > 0  # OpenCV sets scores under 0.2 to 0
    assert shown.any()
    np.testing.assert_allclose(look.scores().numpy()[shown], rows[:, 5:][shown], atol=1e-3)


def test_yolov4_tiny_gives_the_same_in_opencv(tmp_path):
    detector = create("yolov4-tiny", "abcd", size=160)
    weights, cfg, _ = write_darknet(lively(detector.network), detector.classes, tmp_path / "x.weights")
    assert_like_opencv(load(weights), cfg, weights)


def test_the_rarer_layers_give_the_same_in_opencv(tmp_path):
    conv = "[convolutional] batch_normalize=1 pad=1"
    text = f"""[net] width=96 height=64 channels=3
        {conv} filters=8 size=3 stride=2 activation=mish {conv} filters=8 size=3 stride=1 groups=4 activation=swish
        [dropout] probability=.2 [shortcut] from=-3 activation=linear [route] layers=-1 groups=2 group_id=0
        [maxpool] size=5 stride=1 [route] layers=-1,0 {conv} filters=8 size=3 stride=2 activation=leaky
        [convolutional] filters=14 size=1 stride=1 pad=1 activation=linear
        [yolo] mask=0,2 anchors=5,9,20,10,30,40 classes=2 num=3 scale_x_y=1.2 iou_loss=ciou nms_kind=greedynms
        """
    assert_like_opencv(*from_cfg("\n".join(text.split()) + "\n", tmp_path))


@pytest.mark.parametrize("version", [2, 3])
def test_our_gradient_is_darknets(version, tmp_path):
    """One 1×1 convolution on 8×8 cells. At a rate of 1, the change in its weights is Darknet's gradient."""
    output = {
        2: "[region] anchors=1,2,3,2,5,5 coords=4 softmax=1 bias_match=1 rescore=1 object_scale=5 thresh=.6",
        3: "[yolo] mask=0,1,2 anchors=4,8,12,8,20,20 ignore_thresh=.5 truth_thresh=1",
    }[version]
    text = f"""[net] batch=1 width=32 height=32 channels=3 learning_rate=1 momentum=0 decay=0
        [convolutional] filters=24 size=4 stride=4 activation=linear {output} classes=3 num=3"""
    detector, cfg, weights = from_cfg("\n".join(text.split()) + "\n", tmp_path)
    # Until it has seen 12,800 images, Darknet's v2 also pulls every box towards its anchor.
    weights.write_bytes(struct.pack("<3iq", 0, 2, 0, 20_000) + weights.read_bytes()[20:])

    centres = torch.tensor([[0.2, 0.3], [0.7, 0.4], [0.45, 0.8], [0.55, 0.55]])
    boxes, labels = torch.cat([centres, 0.1 + 0.28 * torch.rand(4, 2)], dim=1), torch.tensor([0, 2, 1, 2])
    truth, pixels = np.zeros(({2: 30, 3: 90}[version], 5), np.float32), torch.rand(1, 3, 32, 32) - 0.5
    truth[:4] = torch.cat([boxes, labels[:, None]], dim=1)
    cost = Darknet(cfg, weights).update(pixels.numpy().ravel(), truth.ravel(), tmp_path / "after.weights")

    targets, _ = detector.anchors.encode([cxcywh_to_xyxy(boxes)], [labels])
    (t := detector.network(pixels)).retain_grad()
    sum(anchor_loss(t, targets, detector.anchors).values()).backward()
    if version == 2:  # on a CPU, Darknet computes the errors of v2's output, after the sigmoids, and never applies them
        slopes = torch.where(torch.tensor([1, 1, 0, 0, 1, 0, 0, 0]) > 0, t.sigmoid() * (1 - t.sigmoid()), 1)
        assert (t.grad / slopes).square().sum().item() == pytest.approx(cost, rel=1e-4)
        return
    ours, after = detector.network.body[0].op, load(tmp_path / "after.weights", cfg=cfg).network.body[0].op
    torch.testing.assert_close(ours.weight.grad, ours.weight - after.weight, atol=1e-3, rtol=1e-3)


def test_darknet_trains_on_the_project_that_convert_writes(darknet, voc_folder, tmp_path):
    out = tmp_path / "project"
    assert main(["data", "convert", str(voc_folder), "--to", "darknet", "--size", "64", "--out", str(out)]) == 0
    cfg = (out / "obj.cfg").read_text()
    assert [cfg.count(each) for each in ("filters=21\n", "classes=2\n", "max_batches=6000", "=4800,5400")] == [
        2,
        2,
        1,
        1,
    ]
    assert read_cfg(out / "obj.cfg")[1] == Grid(C=2)

    short = cfg.replace("max_batches=6000", "max_batches=1").replace("batch=64", "batch=8")
    (out / "obj.cfg").write_text(short.replace("subdivisions=16", "subdivisions=8"))
    command, environment = [darknet, "detector", "train", "obj.data", "obj.cfg"], {**os.environ, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=out, capture_output=True, text=True, timeout=120, env=environment)
    assert done.returncode == 0, done.stderr[-500:]
    assert re.search(r"count: [1-9]", done.stdout)  # it found the labels
    assert load(out / "backup/obj_final.weights", cfg=out / "obj.cfg", names=out / "obj.names").classes == (
        "blue",
        "red",
    )

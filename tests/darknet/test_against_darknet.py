"""Debian's Darknet is the oracle."""

import json
import re
import subprocess

import numpy as np
import pytest
import torch
from libdarknet import CFGS, Darknet
from torch import nn

from yolo_teach import create, load, photo
from yolo_teach.boxes import cxcywh_to_xyxy, unit_to_pixels, xyxy_to_cxcywh
from yolo_teach.cli import main
from yolo_teach.darknet.cfg import read_cfg
from yolo_teach.darknet.files import write_darknet
from yolo_teach.darknet.weights import write_weights
from yolo_teach.data.shapes import Shapes
from yolo_teach.grid import Grid
from yolo_teach.loss import yolo_loss
from yolo_teach.models.layers import ToGrid
from yolo_teach.models.yolov1 import design


@pytest.fixture(autouse=True)
def darknet(program):
    return program("darknet")


@torch.no_grad()
def scramble(network):
    """No bias or statistic keeps its initial 0 or 1, so a mix-up of any two shows, and the output varies widely."""
    for name, tensor in network.state_dict().items():
        if name.endswith(("norm.weight", "running_var")):
            tensor.uniform_(0.7, 1.3)
        elif name.endswith(("bias", "running_mean")):
            tensor.add_(0.1 * torch.randn_like(tensor))
    network.body[-2].op.weight.mul_(25)
    return network


def assert_same_result(detector, cfg, weights, image):
    grid, look, theirs = detector.network.grid, detector.look(image), Darknet(cfg, weights)
    raw = theirs.predict(np.asarray(image), look.tensor.numel())
    np.testing.assert_allclose(ToGrid(grid).inverse(look.tensor[None])[0], raw, atol=1e-3, rtol=0)
    assert (look.tensor - detector.look(photo("horses")).tensor).abs().max() > 0.02  # the image does matter

    boxes, scores = theirs.boxes(*image.size, grid.C)
    ours = xyxy_to_cxcywh(unit_to_pixels(look.decoded.unit_boxes, image.size))
    np.testing.assert_allclose(ours.view(-1, 4), boxes, atol=0.2, rtol=1e-3)
    _, confidences, class_probs = grid.split(look.tensor)
    unclipped = (look.decoded.confidences == confidences)[..., None] & (look.decoded.class_probs == class_probs)[
        ..., None, :
    ]
    assert unclipped.any()
    np.testing.assert_allclose(look.decoded.scores[unclipped], scores[unclipped.view(-1, grid.C)], atol=1e-3)


@pytest.mark.parametrize(
    ("file", "name", "B"), [("yolov1-tiny.cfg", "yolov1-tiny", 2), ("yolov1.cfg", "yolov1-local", 3)]
)
@pytest.mark.slow
def test_the_released_cfgs_are_our_tables_and_give_darknets_result(file, name, B, tmp_path):
    assert read_cfg(CFGS / file) == (design(name), Grid(B=B))
    write_weights(tmp_path / "x.weights", scramble(create(name).network).body)
    assert_same_result(load(tmp_path / "x.weights", cfg=CFGS / file), CFGS / file, tmp_path / "x.weights", photo())
    (tmp_path / "x.weights").unlink()  # up to 0.8 GB


@pytest.mark.parametrize(("name", "size", "batch_norm"), [("yolov1", 128, False), ("fast-yolo", 100, True)])
def test_an_exported_network_gives_the_same_result(name, size, batch_norm, tmp_path):
    detector = create(name, "abc", S=5, B=3, size=size, width=0.1, batch_norm=batch_norm)
    scramble(detector.network)
    if batch_norm:  # a variance so small that Darknet's CPU formula would be 40% off
        detector.network.body[0].op.weight.data.mul_(0.003)
        detector.network.body[0].norm.running_mean.mul_(0.003)
        detector.network.body[0].norm.running_var.fill_(1e-5)
    weights, cfg, _ = write_darknet(detector.network, detector.classes, tmp_path / "x.weights")
    assert_same_result(detector, cfg, weights, photo())


def test_the_rarer_layers(tmp_path):
    (tmp_path / "x.cfg").write_text(
        """[net] batch=1 width=45 height=45 channels=3 [crop] crop_width=45 crop_height=45 flip=0
        [conv] filters=6 size=4 stride=2 activation=relu [maxpool] size=3 stride=2 [maxpool] size=2 stride=1
        [local] filters=5 size=3 stride=2 pad=1 activation=leaky [local] filters=4 size=2 activation=linear
        [connected] output=30 batch_normalize=1 [connected] output=28 activation=linear
        [detection] side=2 num=1 classes=2 coords=4 sqrt=1""".replace(" ", "\n")
    )
    layers, grid = read_cfg(tmp_path / "x.cfg")
    write_weights(tmp_path / "x.weights", scramble(layers.build(grid)).body)
    assert_same_result(load(tmp_path / "x.weights"), tmp_path / "x.cfg", tmp_path / "x.weights", photo())


def test_darknets_own_program_finds_the_shapes_that_we_find(darknet, tmp_path, capsys):
    Shapes(count=(3, 3)).draw(1)[0].save(tmp_path / "x.png")
    assert main(["export", "--model", "shapes", "--out", str(tmp_path / "x.weights")]) == 0
    capsys.readouterr()
    assert (
        main(
            [
                "detect",
                str(tmp_path / "x.png"),
                "--model",
                str(tmp_path / "x.weights"),
                "--cfg",
                str(tmp_path / "x.cfg"),
                "--json",
            ]
        )
        == 0
    )
    ours = json.loads(capsys.readouterr().out)["detections"]
    assert len(ours) >= 3

    (tmp_path / "x.data").write_text("classes=3\nnames=x.names\n")
    (tmp_path / "data").symlink_to(CFGS.parent / "data")  # its font
    command = [darknet, "detector", "test", "x.data", "x.cfg", "x.weights", "x.png", "-thresh", "0.2", "-out", "boxed"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60).stdout
    assert sorted(re.findall(r"^(\w+): \d+%", printed, re.MULTILINE)) == sorted(each["label"] for each in ours)


@pytest.mark.parametrize("seed", range(3))
def test_our_gradient_is_twice_darknets(seed, tmp_path):
    """With a black image the output is the last layer's bias, and at a rate of 1 its change is Darknet's gradient."""
    torch.manual_seed(seed)
    grid, cfg = Grid(7, 3, 20), tmp_path / "x.cfg"
    detection = (CFGS / "yolov1.cfg").read_text().partition("[connected]")[2]
    cfg.write_text(
        f"[net]\nbatch=1\nwidth=32\nheight=32\nchannels=3\nlearning_rate=1\nmomentum=0\ndecay=0\n[connected]{detection}"
    )
    body = read_cfg(cfg)[0].build(grid).body
    bias = nn.init.uniform_(body[0].op.bias, -0.2, 0.9)
    write_weights(tmp_path / "before.weights", body)

    cells = torch.randperm(25)[:15]
    centres = (torch.stack([cells % 5, cells // 5], dim=1) + 1.05 + 0.9 * torch.rand(15, 2)) / 7
    boxes, labels = torch.cat([centres, 0.01 + 0.28 * torch.rand(15, 2) ** 2], dim=1), torch.randint(20, (15,))
    rows = [" ".join(map(str, [label, *box])) for label, box in zip(labels.tolist(), boxes.tolist(), strict=True)]
    (tmp_path / "x.txt").write_text("\n".join(rows) + "\n")
    Darknet(cfg, tmp_path / "before.weights").train_step(
        np.zeros(3072, np.float32), tmp_path / "x.txt", 7, 20, tmp_path / "x.weights"
    )

    yolo_loss(body(torch.zeros(1, 3, 32, 32)), grid.encode([cxcywh_to_xyxy(boxes)], [labels])[0], grid).total.backward()
    darknets = bias - load(tmp_path / "x.weights").network.body[0].op.bias
    torch.testing.assert_close(bias.grad, 2 * darknets, atol=1e-4, rtol=1e-4)

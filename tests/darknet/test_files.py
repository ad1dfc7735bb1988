"""Darknet's files, without Darknet."""

import hashlib
import struct
from dataclasses import replace

import numpy as np
import pytest
import torch

from yolo_teach import InputError, create, load, zoo
from yolo_teach.darknet.cfg import read_cfg
from yolo_teach.darknet.files import BACKBONES, PUBLISHED, write_darknet
from yolo_teach.darknet.weights import write_weights
from yolo_teach.darknet.write_cfg import cfg_text
from yolo_teach.grid import Grid
from yolo_teach.models import later
from yolo_teach.models.yolov1 import TABLES, design
from yolo_teach.presets import design_for

CFG = """[net]
width=32
height=32
channels=3
[convolutional]
filters=2
size=3
activation=leaky
[connected]
output=6
activation=linear
[detection]
side=1
coords=4
sqrt=1
"""
NUMBERS = np.arange(2 + 54 + 6 + 6 * 1800, dtype="<f4")


@pytest.fixture
def files(tmp_path):
    def write(cfg=CFG, header=b"\0" * 16, numbers=NUMBERS):
        (tmp_path / "x.cfg").write_bytes(cfg.encode())
        (tmp_path / "x.weights").write_bytes(header + numbers.tobytes())
        return tmp_path / "x.weights"

    return write


def file_bytes(network):
    return 16 + 4 * sum(each.numel() for each in network.state_dict().values() if each.is_floating_point())


@pytest.mark.parametrize("header", [struct.pack("<4i", 0, 1, 0, 9), struct.pack("<3iq", 0, 2, 0, 9)], ids=["16", "20"])
def test_both_headers(files, header):
    body = load(files(header=header)).network.body
    assert body[0].op.bias.tolist() == [0, 1]
    assert body[1].op.weight[0, :2].tolist() == [62, 63]


def test_a_header_of_2015_means_transposed_dense_weights(files):
    body = load(files(header=struct.pack("<3fi", 0.001, 0.9, 0.0005, 9))).network.body
    assert body[1].op.weight[0, :2].tolist() == [62, 68]


@pytest.mark.parametrize(("numbers", "size"), [(NUMBERS[:56], "240"), (np.append(NUMBERS, NUMBERS[:1]), "43,468")])
def test_weights_that_do_not_fit_are_refused_with_both_sizes(files, numbers, size):
    with pytest.raises(InputError, match=f"has {size} bytes, but this network's weights take 43,464"):
        load(files(numbers=numbers))


def test_a_backbone_loads_on_request_if_it_ends_between_layers(tmp_path):
    source, target = (create("yolov1", size=64, width=0.02, batch_norm=True, seed=seed) for seed in (1, 2))
    write_weights(tmp_path / "first.weights", source.network.body[:24])
    assert zoo.start_from(target, tmp_path / "first.weights") == 20
    same = [torch.equal(target.network.body[i].op.weight, source.network.body[i].op.weight) for i in (0, 23, 24)]
    assert same == [True, True, False]
    with pytest.raises(InputError, match="check the batch norm"):
        zoo.start_from(create("yolov1", size=64, width=0.02), tmp_path / "first.weights")


def test_the_published_files_are_exactly_as_large_as_our_networks():
    for name, (architecture, classes, remote, B, _) in PUBLISHED.items():
        network = design_for(architecture).build(Grid(B=B, C=len(classes)), blank=True)
        assert remote.size - file_bytes(network) in (0, 4), name  # the later header has 20 bytes

    first = list(design("yolov1", batch_norm=True).build(Grid(), blank=True).body)[:24]
    v3, v4 = (list(design_for(name).build(Grid(), blank=True).body) for name in ("yolov3", "yolov4-tiny"))
    sizes = [file_bytes(torch.nn.Sequential(*layers)) for layers in (first, v3[:74], v4[:29])]
    assert [remote.size - size for remote, size in zip(BACKBONES.values(), sizes, strict=True)] == [0, 4, 4]


@pytest.mark.parametrize(
    ("name", "C", "count"),
    [
        ("yolov2", 80, 50_962_889),
        ("yolov2", 20, 50_655_389),
        ("yolov2-tiny", 20, 15_861_773),
        ("yolov3", 80, 61_949_149),
        ("yolov3-tiny", 80, 8_852_366),
        ("yolov4-tiny", 80, 6_056_606),
    ],
)
def test_the_later_networks_have_darknets_parameter_counts_and_read_back(name, C, count, tmp_path):
    network = later.design(name).build(Grid(C=C), blank=True)
    assert sum(each.numel() for each in network.parameters()) == count
    (tmp_path / "x.cfg").write_text(cfg_text(network.design, network.grid))
    assert read_cfg(tmp_path / "x.cfg") == (network.design, network.grid)


def test_a_cfg_whose_classes_were_changed_without_its_filters_says_what_they_must_be(tmp_path):
    (tmp_path / "x.cfg").write_text(
        cfg_text(later.design("yolov3-tiny"), Grid(C=80)).replace("classes=80", "classes=2")
    )
    with pytest.raises(InputError, match=r"line \d+: it must follow a \[convolutional\] with filters=21"):
        read_cfg(tmp_path / "x.cfg")


def test_darknets_weights_start_a_fine_tune_with_other_classes(tmp_path):
    source = create("yolov4-tiny", "abc", size=64, width=0.125)
    write_darknet(source.network, source.classes, tmp_path / "x.weights")
    ours, theirs = zoo.with_classes(load(tmp_path / "x.weights"), "xy", seed=1).network.body, source.network.body
    assert [each.op.out_channels for each in (ours[29], ours[36])] == [21, 21]
    assert torch.equal(ours[35].op.weight, theirs[35].op.weight)


def test_published_weights_load_by_name(server, tmp_path, monkeypatch):
    source = create("yolov1-local", width=0.01, size=64)
    write_weights(tmp_path / "served", source.network.body)
    content = (tmp_path / "served").read_bytes()
    published = PUBLISHED["darknet-v1-b3"]
    remote = replace(
        published.remote, urls=(server(content),), size=len(content), sha256=hashlib.sha256(content).hexdigest()
    )
    monkeypatch.setitem(PUBLISHED, "darknet-v1-b3", published._replace(remote=remote))
    monkeypatch.setattr(zoo.loading, "design_for", lambda name: design(name, width=0.01, size=64))
    monkeypatch.setenv("YOLO_TEACH_DATA", str(tmp_path))
    detector, pixels = load("darknet-v1-b3"), torch.rand(1, 3, 64, 64)
    torch.testing.assert_close(detector.predict(pixels), source.predict(pixels))
    assert detector.classes[11] == "dog"


@pytest.mark.parametrize("name", TABLES)
def test_a_cfg_reads_back_as_it_was_written(name, tmp_path):
    (tmp_path / "x.cfg").write_text(cfg_text(design(name), Grid(5, 3, 4)))
    assert read_cfg(tmp_path / "x.cfg") == (design(name), Grid(5, 3, 4))


def test_a_cfg_and_names_saved_on_windows(files, tmp_path):
    expected = load(files()).network.design
    (tmp_path / "my.names").write_bytes("traffic light \r\n\r\n".encode("utf-8-sig"))
    detector = load(
        files("\ufeff# mine\r\n" + CFG.replace("=", " = ").replace("\n", " # note\r\n\r\n")),
        names=tmp_path / "my.names",
    )
    assert (detector.network.design, detector.classes) == (expected, ("traffic light",))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[connected]", "[route]", r"\[route\] at line 9: this kind of layer"),
        ("[detection]", "[cost]", r"has a \[detection\], \[region\] or \[yolo\]"),
        ("size=3", "size=3\ndilation=2", "the option dilation"),
        ("size=3", "size=3\ngroups=2", "equal groups"),
        ("size=3", "size=three", "size=three"),
        ("size=3", "size=33", "map of 0×0"),
        ("filters=2", "filters=0", "filters=0"),
        ("filters=2", "filters=900000", "limit"),
        ("[connected]", "[maxpool]\nsize=999999\n[connected]", "the limit is 99"),
        ("leaky", "gelu", "activation=gelu"),
        ("height=32", "height=64", "height=64"),
        ("channels=3", "channels=1", "channels=1"),
        ("sqrt=1", "", "sqrt=0"),
        ("sqrt=1", "sqrt=1\nsoftmax=1", "softmax=1"),
        ("output=6", "output=7", "output=6"),
        ("[net]", "<html>", "line 1"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(files, old, new, message):
    with pytest.raises(InputError, match=message):
        load(files(CFG.replace(old, new)))


def test_export_and_import_keep_everything_and_overwrite_nothing(tmp_path, tiny):
    source = create("yolov1-local", ["a b", "é"], S=2, width=0.02, size=100)
    write_darknet(source.network, source.classes, tmp_path / "x.weights")
    back = load(tmp_path / "x.weights")
    torch.testing.assert_close(back.network.state_dict(), source.network.state_dict(), rtol=0, atol=0)
    assert back.classes == source.classes

    write_darknet(source.network, source.classes, tmp_path / "x.weights")  # its own files are replaced
    (tmp_path / "x.cfg").write_text("edited by hand")
    with pytest.raises(InputError, match=r"x\.cfg exists already"):
        write_darknet(source.network, source.classes, tmp_path / "x.weights")
    with pytest.raises(InputError, match="timm backbone"):
        write_darknet(tiny().network, ("a", "b"), tmp_path / "y.weights")

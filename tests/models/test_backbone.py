import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

from yolo_teach import InputError, load
from yolo_teach.data.images import PHOTOS
from yolo_teach.models import backbone


def test_offline_with_nothing_cached_says_what_to_do(tmp_path):
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "YOLO_TEACH_BACKBONE": ""}
    command = [sys.executable, "-m", "yolo_teach", "detect", PHOTOS["dog"]]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    for advice in ("vit_small_patch14_dinov2.lvd142m/resolve/main/model.safetensors", "--backbone"):
        assert advice in result.stderr


def test_once_cached_the_hub_is_not_asked_again(voc, monkeypatch):
    monkeypatch.delattr(backbone, "hf_hub_download")
    assert backbone.weights_file(voc.network.design.backbone).is_file()


def test_the_folder_may_be_named_in_the_environment(backbone_folder, monkeypatch):
    monkeypatch.setenv("YOLO_TEACH_BACKBONE", str(backbone_folder))
    assert backbone.weights_file("any") == backbone_folder / "model.safetensors"


def test_a_folder_with_no_weights_or_the_wrong_ones_is_refused(tiny, backbone_folder, tmp_path):
    tiny().save(tmp_path / "x.safetensors")
    with pytest.raises(InputError, match="no such file; save it there from"):
        load(tmp_path / "x.safetensors", backbone=tmp_path)
    with pytest.raises(InputError, match="damaged, or not vit_small"):
        load("voc", backbone=backbone_folder)
    save_file(
        {k: 2 * v for k, v in load_file(backbone_folder / "model.safetensors").items()}, tmp_path / "model.safetensors"
    )
    with pytest.raises(InputError, match="weights that the model was trained on"):
        load(tmp_path / "x.safetensors", backbone=tmp_path)


@pytest.mark.parametrize(
    ("name", "size", "shape"),
    [
        ("vgg16.tv_in1k", 64, (512, 2, 2)),
        ("mobilenetv2_100.ra_in1k", 96, (1280, 3, 3)),
        ("test_vit.r160_in1k", 96, (64, 6, 6)),
        ("swin_tiny_patch4_window7_224.ms_in1k", 224, (768, 7, 7)),
    ],
)
def test_each_family_of_backbone_gives_a_map(name, size, shape):
    network = backbone.Backbone(name, size, pretrained=False)
    assert network(torch.rand(1, 3, size, size)).shape[1:] == shape
    assert sum(each.numel() for each in network.parameters()) < 30e6

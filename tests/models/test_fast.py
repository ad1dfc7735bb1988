"""The fast path and the ONNX export, against plain PyTorch."""

import json

import onnxruntime
import pytest
import torch

from yolo_teach import create, load, photo
from yolo_teach.boxes import iou
from yolo_teach.cli import main
from yolo_teach.data.shapes import Shapes
from yolo_teach.inference.model import to_input
from yolo_teach.models import fast


@pytest.mark.parametrize("name", ["voc", "shapes", "masks", "two-stage"])
def test_the_fast_path_gives_the_same_detections(name, monkeypatch):
    detector, image = load(name), Shapes().draw(1)[0] if name == "shapes" else photo("person")
    quick = detector(image, threshold=0.001)[:3]
    exported = [each for each in detector.network.children() if fast._sessions.get(each, (0, None))[1]]
    assert len(exported) == (2 if name == "voc" else 1)
    monkeypatch.setenv("YOLO_TEACH_PLAIN", "1")
    plain = detector(image, threshold=0.001)[:3]
    assert len(plain)
    assert torch.equal(quick.labels, plain.labels)
    torch.testing.assert_close(quick.scores, plain.scores, atol=1e-3, rtol=0)
    torch.testing.assert_close(quick.boxes, plain.boxes, atol=0.1, rtol=0)


@pytest.mark.parametrize("name", ["dog", "person", "eagle"])
def test_8_bit_numbers_move_a_sure_detection_only_a_little(name, monkeypatch):
    detector = load("voc-fast")
    quick = detector(photo(name), threshold=0.4)
    monkeypatch.setenv("YOLO_TEACH_PLAIN", "1")
    plain = detector(photo(name))
    overlap, nearest = (iou(quick.boxes[:, None], plain.boxes) * (quick.labels[:, None] == plain.labels)).max(dim=1)
    assert overlap.min() > 0.8
    torch.testing.assert_close(quick.scores, plain.scores[nearest], atol=0.15, rtol=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda body: body[0].op.weight.mul_(0.5),
        lambda body: body[0].op.weight.data.mul_(0.5),
        lambda body: body[2].op.weight.data[3, 1:].neg_(),
        lambda body: body[2].op.weight.detach().numpy()[-1].fill(1),
        lambda body: body.load_state_dict(create("shapes", "abc").network.body.state_dict()),
        lambda body: body[0].register_forward_hook(lambda *arguments: 0 * arguments[2]),
        lambda body: setattr(body[0], "activation", torch.nn.Tanh()),
    ],
)
@torch.no_grad()
def test_a_learner_who_changes_a_loaded_network_sees_the_change(change):
    detector, pixels = load("shapes"), torch.rand(1, 3, 56, 56)
    before = detector.predict(pixels)
    change(detector.network.body)
    assert not torch.allclose(detector.predict(pixels), before)
    torch.testing.assert_close(detector.predict(pixels), detector.network(pixels))


@torch.no_grad()
def test_a_change_to_a_frozen_backbone_is_seen_too(tiny):
    detector, pixels = tiny(), torch.rand(1, 3, 96, 96)
    before = detector.predict(pixels)
    next(detector.network.frozen.parameters()).data[1:].neg_()
    assert not torch.allclose(detector.predict(pixels), before)
    torch.testing.assert_close(detector.predict(pixels), detector.network(pixels))


def test_a_damaged_export_in_the_cache_is_made_again(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(fast, "user_cache_path", lambda *_, **__: tmp_path)
    expected = tiny().look(photo()).tensor
    (kept,) = tmp_path.glob("onnx/*.onnx")
    whole = kept.read_bytes()
    kept.write_bytes(whole[:1000])
    assert torch.equal(tiny().look(photo()).tensor, expected)
    assert kept.stat().st_size == len(whole)


@pytest.mark.parametrize("name", ["shapes", "masks", "voc-fast"])
def test_an_onnx_file_gives_our_boxes_and_scores(name, tmp_path, monkeypatch):
    monkeypatch.setenv("YOLO_TEACH_PLAIN", "1")
    assert main(["export", "--model", name, "--out", str(tmp_path / "x.onnx")]) == 0
    session, detector = onnxruntime.InferenceSession(tmp_path / "x.onnx"), load(name)
    pixels, look = to_input(photo(), detector.network.design)[None].contiguous(), detector.look(photo())
    boxes, scores = (torch.tensor(each[0]) for each in session.run(["boxes", "scores"], {"pixels": pixels.numpy()}))
    ours = (look.anchors.unit_boxes(look.tensor[:, :4]), look.scores()) if detector.anchors else None
    ours = ours or (look.decoded.unit_boxes.flatten(0, 2), look.decoded.scores.flatten(0, 2))
    torch.testing.assert_close((boxes, scores), ours, atol=1e-3, rtol=1e-3)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == list(detector.classes)


@pytest.mark.parametrize("name", ["yolov1-tiny", "yolov3-tiny", "yolov4-tiny"])
@torch.no_grad()
def test_darknets_tiny_networks_take_the_fast_path_and_keep_their_output(name):
    network = create(name).network.eval()
    pixels = to_input(photo(), network.design)[None]
    torch.testing.assert_close(fast.run_fast(network.body, pixels), network(pixels), atol=1e-4, rtol=0)
    assert fast._sessions[network.body][1]

import onnxruntime
import pytest
import torch

from yolo_teach import create, evaluate, load, photo, read_dataset, train
from yolo_teach.anchor_free import anchor_free_loss, assign, cell_centres, decode
from yolo_teach.boxes import iou, xyxy_to_cxcywh
from yolo_teach.families.table import FAMILIES
from yolo_teach.inference.export import write_onnx
from yolo_teach.plots import STEPS, draw_step
from yolo_teach.plots.explain import Marked, explain_cell, explain_object
from yolo_teach.training import Recipe

S = 8


def test_an_output_of_zeros_is_a_box_of_two_cells_around_each_cell():
    boxes = decode(torch.zeros(S * S, 7), S).unit_boxes
    assert (S * boxes[2 * S + 5]).tolist() == [4.5, 1.5, 6.5, 3.5]  # row 2, column 5


@pytest.mark.parametrize("seed", range(20))
def test_assignment_against_a_slow_loop(seed):
    torch.manual_seed(seed)
    predictions = decode(torch.randn(S * S, 7), S)
    true_boxes = torch.rand(4, 2, 2).sort(dim=1).values.flatten(1)
    claims = {}
    for k, true in enumerate(true_boxes):
        x, y, width, height = xyxy_to_cxcywh(true).tolist()
        near = {
            cell: float(iou(true, predictions.unit_boxes[cell])) + 0.001
            for cell, (across, down) in enumerate(cell_centres(S).tolist())
            if abs(across - x) <= max(width / 2, 1 / S) and abs(down - y) <= max(height / 2, 1 / S)
        }
        assert near  # however small it is
        for cell in sorted(near, key=lambda cell: -near[cell] * float(predictions.confidences[cell]) ** 0.1)[:9]:
            claims.setdefault(cell, []).append((near[cell], -k))
    cells, objects = assign(predictions.unit_boxes, predictions.confidences, true_boxes, S)
    assert dict(zip(cells.tolist(), objects.tolist(), strict=True)) == {c: -max(each)[1] for c, each in claims.items()}


def test_descending_the_loss_gives_the_objects_and_an_empty_batch_has_only_objectness():
    targets = torch.tensor([[[0.1, 0.2, 0.7, 0.9, 1], [0.8, 0.1, 0.86, 0.17, 0]], [[-1.0] * 5] * 2])
    output = torch.zeros(2, S * S, 7, requires_grad=True)
    optimizer = torch.optim.Adam([output], 0.03)
    for _ in range(300):
        optimizer.zero_grad()
        sum(anchor_free_loss(output, targets, S).values()).backward()
        optimizer.step()
    predictions = decode(output.detach(), S)
    image, cell, label = torch.where(predictions.scores > 0.5)
    overlap, nearest = iou(predictions.unit_boxes[image, cell][:, None], targets[0, :, :4]).max(dim=1)
    assert (set(image.tolist()), set(label.tolist())) == ({0}, {0, 1})
    assert overlap.min() > 0.8
    assert torch.equal(label, 1 - nearest)
    terms = anchor_free_loss(output, targets[:, :0], S)
    assert [bool(term) for term in terms.values()] == [False, True, False]


def test_it_learns_saves_and_exports(voc_folder, backbone_folder, tmp_path):
    data = read_dataset(voc_folder, "train")
    detector = create("anchor-free:test_resnet.r160_in1k", data.classes, size=96, upsample=2, backbone=backbone_folder)
    train(detector, data, Recipe(epochs=60, batch_size=10, holdout=0, check_every=60), tmp_path / "run")
    back = load(tmp_path / "run", backbone=backbone_folder)
    assert evaluate(back, data).mean_ap > 0.9
    write_onnx(back, tmp_path / "x.onnx")
    pixels = torch.rand(1, 3, 96, 96)
    (scores,) = onnxruntime.InferenceSession(tmp_path / "x.onnx").run(["scores"], {"pixels": pixels.numpy()})
    torch.testing.assert_close(torch.tensor(scores), back.family.decode(back.predict(pixels)).scores, atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_every_family_is_drawn_through_the_same_calls(family):
    name = min(each for each in family.architectures if not each.endswith(":"))
    detector = create(name, ("<a>", "b"), size=224, width=0.1)
    output = detector.run(photo())
    assert isinstance(detector.family, family)
    assert len(output.all_boxes) == len(output.predictions.scores) > 0
    assert all(draw_step(photo(), output, step, threshold=0)[1] for step in STEPS)
    if output.grids:
        cell = output.top_cell()
        assert output.predictions.scores[output.predictors_of(cell)].max() == output.predictions.scores.max()
        _, numbers = explain_cell(output, photo(), cell, 0.2)
        _, loss = explain_object(
            output, photo(), detector.family, Marked(torch.tensor([99.0, 99, 400, 400]), 0, 5, 0.5)
        )
        assert f"Row {cell.row}, column {cell.column}" in numbers
        assert "Total" in loss
        assert "<a>" not in numbers + loss

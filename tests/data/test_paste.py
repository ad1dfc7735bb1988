import torch

from yolo_teach.data.augment import Augmentation
from yolo_teach.data.augment.paste import apply_pastes, plan_pastes


def test_the_object_is_pasted_without_its_background_and_the_labels_follow():
    maps = torch.zeros(2, 3, 10, 10)
    maps[0, 0], maps[1, 1] = 1, 1  # two backgrounds
    cross = torch.zeros(10, 10, dtype=torch.bool)
    cross[2:7, 3:6] = cross[3:6, 2:7] = True
    maps[1][:, cross] = torch.tensor([[0.0], [0], [1]])
    covered, beside, pasted = [0.3, 0.3, 0.5, 0.5], [0.6, 0.0, 1.0, 1.0], [0.2, 0.2, 0.7, 0.7]
    boxes, labels = [torch.tensor([covered, beside]), torch.tensor([pasted])], [torch.tensor([0, 1]), torch.tensor([2])]
    source = maps[1].clone()

    apply_pastes(maps, plan_pastes(boxes, labels, torch.tensor([0.5, 1.5])))
    assert [each.tolist() for each in labels] == [[1, 2], [2]]
    assert boxes[0].equal(torch.tensor([beside, pasted]))
    assert maps[0].equal(torch.stack([~cross, torch.zeros(10, 10), cross]))
    assert maps[1].equal(source)


def test_the_chance_of_a_paste():
    shares = [(Augmentation(paste=p).draw(2000, torch.Generator()).paste < 1).float().mean() for p in (0, 0.7, 1)]
    assert [round(float(share), 1) for share in shares] == [0, 0.7, 1]

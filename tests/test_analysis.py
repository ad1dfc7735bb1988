import pytest
import torch

from yolo_teach.analysis import best_f1, bootstrap, combine, error_shares, log_average_miss_rate
from yolo_teach.boxes import Detections, Truth
from yolo_teach.metrics import Ranking, average_precision, rankings

CLASSES = ("dog", "cat", "sofa")


def hits(*values):
    return torch.tensor(values, dtype=torch.bool)


def at(*lefts):
    return torch.tensor([[x, 0, x + 10, 10] for x in lefts]).float().view(-1, 4)


def found(lefts, scores, labels):
    return Detections(at(*lefts), torch.tensor(scores), torch.tensor(labels).long(), CLASSES)


def test_the_worked_examples_of_the_lessons():
    assert best_f1(hits(1, 1, 0, 1, 0, 0), 5) == pytest.approx(6 / 9)
    assert best_f1(hits(), 5) == best_f1(hits(0), 5) == 0
    assert log_average_miss_rate(hits(1, 0, 1, 0, 0, 1), 4, 5) == pytest.approx((0.75**6 * 0.5**2 * 0.25) ** (1 / 9))
    assert log_average_miss_rate(hits(), 4, 5) == 1
    assert log_average_miss_rate(hits(0, 1), 2, 100) == pytest.approx(0.5)  # exactly 0.01 an image is within budget


def test_each_kind_of_error_among_the_top_n():
    dogs = [0, 100, 200, 300, 400, 500]
    truth = Truth(at(*dogs, 600, 700, 800), torch.tensor([0] * 6 + [1, 2, 0]), torch.arange(9) == 8)
    # on the difficult dog; right; a repeat; loose; on the cat; on the sofa; on nothing; and one beyond the top six
    boxes = found([800, 0, 1, 106, 600, 700, 900, 200], torch.linspace(0.9, 0.2, 8).tolist(), [0] * 8)
    expected = {"correct": 1 / 6, "localisation": 2 / 6, "similar": 1 / 6, "other": 1 / 6, "background": 1 / 6}
    assert error_shares([boxes], [truth]) == pytest.approx(expected)


def test_only_a_box_of_the_same_class_and_place_gives_a_boost():
    ours = found([0, 50, 100], [0.3, 0.3, 0.3], [0, 0, 0])
    assert combine(ours, found([0, 0, 50], [0.5, 0.2, 0.9], [0, 0, 1])).scores.tolist() == pytest.approx(
        [0.8, 0.3, 0.3]
    )
    assert combine(ours, found([], [], [])).scores.tolist() == ours.scores.tolist()


def test_a_draw_scores_as_those_images_would_if_they_were_matched_anew():
    truths = [Truth(at(0, 20), torch.zeros(2).long(), torch.zeros(2).bool()) for _ in range(8)]
    detections = [found((20 * torch.randint(3, (3,))).tolist(), torch.rand(3).tolist(), [0] * 3) for _ in truths]
    drawn = torch.randint(8, (8,))
    anew = rankings([detections[k] for k in drawn], [truths[k] for k in drawn])["dog"]
    again, objects = rankings(detections, truths)["dog"].resampled(drawn.bincount(minlength=8))
    assert (again.tolist(), objects) == (anew.hits.tolist(), anew.objects)


def test_the_bootstrap_of_a_recall_has_the_binomial_spread():
    ranking = Ranking(torch.ones(100), torch.ones(100).bool(), torch.arange(100), torch.ones(400).long())
    values = bootstrap(ranking, lambda hits, objects: average_precision(hits, objects, "area"), rounds=600)
    assert float(values.mean()) == pytest.approx(0.25, abs=0.005)
    assert float(values.std()) == pytest.approx((0.25 * 0.75 / 400) ** 0.5, rel=0.1)

import pytest
import torch

from yolo_teach import InputError
from yolo_teach.lessons import check, use
from yolo_teach.lessons.workbook import EXERCISES

CELL_SCORES = EXERCISES["cell_scores"]


@pytest.mark.parametrize(
    ("exercise", "diagnosis"),
    [(exercise, diagnosis) for exercise in EXERCISES.values() for diagnosis in exercise.mistakes],
    ids=lambda value: getattr(value, "name", str(value)[:30]),
)
def test_each_known_mistake_gets_its_own_diagnosis(exercise, diagnosis):
    verdict = exercise.judge(exercise.mistakes[diagnosis])
    assert (verdict.status, verdict.message) == ("Wrong", f"Probably {diagnosis}")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda cell: None, "return statement"),
        (lambda cell: cell[99], "raised IndexError"),
        (lambda cell: cell[:3], "shape [3], and should have [2, 3]"),
        (lambda cell: [cell[4] * cell[10:], cell[9] * cell[10:]], "one tensor of shape [2, 3], not this list"),
        (lambda cell: torch.full((2, 3), torch.nan), "values are not"),
    ],
)
def test_other_wrong_answers_are_explained_with_the_smallest_input(attempt, message):
    verdict = CELL_SCORES.judge(attempt)
    assert verdict.status == "Wrong"
    assert message in verdict.message
    assert "cell = [0.4, 0.3, 0.6, 0.9, 0.8," in verdict.evidence


def test_the_worked_example_as_a_constant_does_not_pass():
    assert CELL_SCORES.judge(lambda cell: torch.tensor([[0.08, 0.56, 0.16], [0.05, 0.35, 0.1]])).status == "Wrong"


def test_random_cases_are_new_at_every_check():
    seen = []
    for _ in range(2):
        torch.manual_seed(0)
        CELL_SCORES.judge(lambda cell: seen.append(cell) or CELL_SCORES.reference(cell))
    assert len({tuple(cell.tolist()) for cell in seen}) == len(seen) - 1  # only the worked example repeats


def test_the_learners_function_is_used_only_while_its_check_passes(capsys):
    def cell_scores(cell):
        return torch.stack([cell[4] * cell[10:], cell[9] * cell[10:]])

    check(cell_scores)
    assert use("cell_scores") is cell_scores
    assert "Using your" in capsys.readouterr().out

    def cell_scores(cell):
        raise NotImplementedError

    check(cell_scores)
    assert use("cell_scores") is CELL_SCORES.reference
    assert "Not attempted" in capsys.readouterr().out


def test_an_unknown_name_is_explained():
    with pytest.raises(InputError, match="pass the function itself"):
        check(torch.zeros(3))


def test_an_error_message_stays_text():
    def attempt(cell):
        raise ValueError("<img>")

    assert "<img>" not in CELL_SCORES.judge(attempt)._repr_html_()

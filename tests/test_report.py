import io
import re

import pytest
import torch

from yolo_teach import report
from yolo_teach.analysis import BACKGROUND
from yolo_teach.boxes import Detections, Truth
from yolo_teach.data.dataset import Dataset, Sample
from yolo_teach.data.images import PHOTOS
from yolo_teach.evaluation.report import Report
from yolo_teach.plots import draw_detections, fonts
from yolo_teach.plots.charts import add_legend, chart

CLASSES = ("_cat$x$", "<script>犬")
BIG, SMALL, OTHER, EMPTY = [0, 0, 400, 400], [500, 0, 520, 20], [500, 100, 700, 300], [0, 450, 100, 550]


def image(objects, detections):
    boxes = torch.tensor([box for box, *_ in objects]).float().view(-1, 4)
    truth = Truth(
        boxes,
        torch.tensor([each[1] for each in objects]).long(),
        torch.tensor([len(each) > 2 for each in objects]).bool(),
    )
    boxes, labels, scores = (torch.tensor([each[k] for each in detections]) for k in range(3))
    return Sample(PHOTOS["dog"], (768, 576), truth), Detections(
        boxes.float().view(-1, 4), scores.float(), labels.long(), CLASSES
    )


def made_of(*images):
    return Report(
        "<i>model", Dataset(tuple(each for each, _ in images), CLASSES), [each for _, each in images], "area", 0
    )


@pytest.fixture
def worked():
    """Above 0.3: three true positives, a repeat, a wrong class, a box on a difficult object, and one miss."""
    return made_of(
        image([(BIG, 0), (SMALL, 0), (OTHER, 1)], [(BIG, 0, 0.9), (BIG, 0, 0.8), (OTHER, 0, 0.7), (EMPTY, 1, 0.1)]),
        image([(BIG, 1), (OTHER, 1), (EMPTY, 0, "difficult")], [(BIG, 1, 0.6), (OTHER, 1, 0.5), (EMPTY, 0, 0.95)]),
    )


def test_a_case_worked_by_hand(worked):
    assert worked.threshold == pytest.approx(0.3)
    assert +worked.confusion == {(0, 0): 1, (1, 1): 2, (BACKGROUND, 0): 1, (1, 0): 1, (0, BACKGROUND): 1}
    assert list(worked.by_class.values()) == [(1, 3, 2), (2, 2, 3)]
    assert list(worked.by_size.values()) == [(0, 1), (0, 0), (1, 2), (2, 2)]
    assert worked.worst == [(0, 2, 2)]


def test_the_page_stands_alone_and_names_stay_text(worked, tmp_path):
    worked.save(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert worked._repr_html_() in html
    assert "&lt;script&gt;犬 taken for _cat$x$" in html
    assert not re.search(r"<script|<i>|<link|https?:", html)
    assert [source[:11] for source in re.findall('src="([^"]*)', html)] == ["data:image/"] * 3


def test_a_detector_that_finds_nothing_gets_a_page_too():
    html = made_of(image([(BIG, 0)], []))._repr_html_()
    assert "No detection is a true positive" in html
    assert "Objects with no fitting box: 1" in html


def test_a_report_of_names_and_paths(voc_folder, tiny):
    result = report(tiny(), voc_folder)
    assert (result.dataset.split, result.score.images) == ("val", 6)


def test_a_legend_keeps_every_name():
    axes = chart()
    lines = [axes.plot([0, 1])[0] for _ in range(2)]
    add_legend(axes.figure, lines, ["_background", r"$\nonsense$"], "")
    axes.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in axes.figure.legends[0].get_texts()] == ["_background", r"$\nonsense$"]


@pytest.mark.parametrize("has_fonts", [True, False])
def test_chinese_names_are_told_apart_with_or_without_a_font(has_fonts, monkeypatch):
    if not has_fonts:
        monkeypatch.setattr(fonts, "_installed", list)
    fonts.legible.cache_clear()

    def drawn(name):
        found = Detections(torch.tensor([BIG]).float(), torch.ones(1), torch.zeros(1).long(), (name,))
        return draw_detections(PHOTOS["dog"], found).tobytes()

    assert drawn("猫") != drawn("犬")
    text, font = fonts.legible("猫")
    assert (text, font) == ("[U+732B]", fonts.DEFAULT) or (has_fonts and text == "猫" and font != fonts.DEFAULT)
    fonts.legible.cache_clear()

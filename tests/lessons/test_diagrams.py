import re

import pytest

from yolo_teach import InputError, create, photo
from yolo_teach.lessons import diagram
from yolo_teach.lessons.diagrams import DIAGRAMS
from yolo_teach.plots.feature_maps import draw_feature_maps, first_maps


@pytest.mark.parametrize("name", DIAGRAMS)
def test_a_diagram_has_alt_text_and_all_its_words_lie_on_the_sheet(name):
    sketch = DIAGRAMS[name].draw()
    width, height = sketch.finished().size
    assert len(DIAGRAMS[name].description) > 80
    for text in (each for each in sketch.axes.texts if each.get_text()):
        box = text.get_window_extent()
        assert 0 <= box.x0 < box.x1 <= width and 0 <= box.y0 < box.y1 <= height, text


def test_the_lessons_use_every_diagram(root):
    text = "".join(path.read_text(encoding="utf-8") for path in (root / "course/lessons").glob("*.py"))
    assert set(re.findall(r'^diagram\("(\w+)"\)', text, re.MULTILINE)) == DIAGRAMS.keys()
    with pytest.raises(InputError, match="no diagram"):
        diagram("nothing")


def test_feature_maps_are_the_convolutions_own():
    detector = create("fast-yolo-224")
    maps = first_maps(detector, photo())
    assert [each.shape[-1] for each in maps] == [224, 112, 56, 28, 14, 7]
    assert [len(each) for each in maps[:5]] == [16, 32, 64, 128, 256]
    assert draw_feature_maps(maps[:2]).height < draw_feature_maps(maps[:3]).height

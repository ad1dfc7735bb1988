import itertools

import pytest

from yolo_teach import photo
from yolo_teach.lessons import widgets


@pytest.mark.parametrize(("explorer", "views"), [(widgets.cell_explorer, 4), (widgets.pipeline_explorer, 8)])
def test_a_widget_redraws_at_every_extreme(voc, monkeypatch, explorer, views):
    shown = []
    monkeypatch.setattr(widgets.ipython, "display", shown.append)
    explorer(photo(), voc.look(photo()))
    controls, (image, text) = shown[0].children[0].children, shown[0].children[1].children

    seen = set()
    for values in itertools.product(*(getattr(each, "options", None) or (each.min, each.max) for each in controls)):
        for control, value in zip(controls, values, strict=True):
            control.value = value
        seen.add((bytes(image.value), text.value))
    assert len({picture for picture, _ in seen}) >= min(views, 7)
    assert len({html for _, html in seen}) >= views

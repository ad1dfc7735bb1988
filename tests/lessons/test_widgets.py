import itertools

import pytest

from yolo_teach import photo, read_dataset, train
from yolo_teach.lessons import widgets
from yolo_teach.training import Recipe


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


def test_live_curves_redraw_one_chart_at_each_epoch(tiny, voc_folder, tmp_path, monkeypatch):
    charts = []
    monkeypatch.setattr(widgets.ipython.DisplayHandle, "update", lambda self, image: charts.append(image.data))
    recipe = Recipe(epochs=3, check_every=2)
    train(tiny(), read_dataset(voc_folder, "train"), recipe, tmp_path / "run", on_epoch=widgets.live_curves())
    assert len(set(charts)) == 3

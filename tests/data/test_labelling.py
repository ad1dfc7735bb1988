"""Labels in the making are never lost, and never land on another image."""

import pytest
import torch
from PIL import Image

from yolo_teach import InputError, read_dataset
from yolo_teach.boxes import Detections
from yolo_teach.data.labelling import Box, Page, Project
from yolo_teach.data.provenance import mark_as_model_labelled

MINE = Page([Box("ant", [1.0, 2.0, 30.0, 40.0])])
ROW = "1 0.5 0.5 0.2 0.2"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("YOLO_TEACH_LABELS", str(tmp_path / "labelling"))
    (tmp_path / "set").mkdir()
    for name, colour in (("1", "red"), ("2", "blue"), ("3", "green")):
        Image.new("RGB", (100, 50), colour).save(tmp_path / f"set/{name}.jpg")
    (tmp_path / "set/classes.txt").write_text("dog\ncat\nbird")
    (tmp_path / "set/1.txt").write_text(ROW)
    return tmp_path / "set"


def opened(folder):
    return Project.of_folder(folder)[0]


def test_work_follows_its_image_and_no_other(folder):
    opened(folder).save("2.jpg", MINE)
    (folder / "2.jpg").rename(folder / "renamed.jpg")
    Image.new("RGB", (100, 50), "black").save(folder / "2.jpg")
    project = opened(folder.rename(folder.with_name("moved")))
    assert (project.page("renamed.jpg"), project.page("2.jpg")) == (MINE, Page())


def test_labels_added_elsewhere_show_up_and_class_numbers_are_kept(folder, tmp_path):
    opened(folder).save("2.jpg", MINE)
    (folder / "3.txt").write_text(ROW)
    assert opened(folder).export(tmp_path / "out", "yolo") == 3
    assert read_dataset(tmp_path / "out").classes == ("dog", "cat", "bird", "ant")


def test_a_faulty_label_is_named_and_the_work_still_opens(folder):
    opened(folder).save("2.jpg", MINE)
    (folder / "3.txt").write_text("7 0.5 0.5 0.2 0.2")
    project, problems = Project.of_folder(folder)
    assert "class 7 has no name" in problems[0]
    assert [project.page(name).is_labelled for name in project.images] == [True, True, False]


def test_suggestions_replace_no_imported_box_and_accepted_ones_stay_accepted(folder, tmp_path):
    mark_as_model_labelled(folder, "")
    project = opened(folder)
    for _ in range(2):
        project.suggest("1.jpg", Detections(torch.tensor([[0.0, 0, 9, 9]]), torch.ones(1), torch.tensor([0]), ("bee",)))
    assert [(box.name, box.suggested) for box in project.page("1.jpg").boxes] == [("cat", True), ("bee", True)]
    project.save("1.jpg", Page([Box("bee", [0, 0, 9, 9], by_model=True)]))
    project.save("2.jpg", Page(is_empty=True))
    project.export(tmp_path / "out", "yolo")
    again = opened(tmp_path / "out")
    assert [again.page(name).is_labelled for name in again.images] == [True, True]


@pytest.mark.parametrize(("key", "image"), [("../set", "1.jpg"), (None, "../set/1.jpg")])
def test_a_browser_reaches_only_the_listed_images(folder, key, image):
    with pytest.raises(InputError):
        Project(key or opened(folder).key).path(image)

import pytest
from PIL import Image

from yolo_teach import InputError, read_dataset

XML = """<annotation><difficult>1</difficult><object><name>person</name>
<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>8</ymax></bndbox></object></annotation>"""


@pytest.fixture
def folder(tmp_path):
    rows = {"ArtNouveau(Modern)/a b.jpg": 1, "Cubism/a b.jpg": -1, "photo/c.jpg": 1, "Cubism/d.jpg": 1}
    for name, flag in rows.items():
        for kind in ("JPEGImages", "Annotations"):
            (tmp_path / kind / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (9, 9)).save(tmp_path / "JPEGImages" / name)
        if flag == 1:
            (tmp_path / "Annotations" / f"{name}.xml").write_text(XML)
    lines = [f"{name}  {flag} \r\n" for name, flag in rows.items()]
    (tmp_path / "Annotations/person_test.txt").write_bytes("".join(lines[:3]).encode("utf-8-sig"))
    (tmp_path / "Annotations/person_trainval.txt").write_text(lines[3])
    return tmp_path


def test_images_without_people_count_and_photos_do_not(folder):
    test = read_dataset(folder, "test")
    assert [(each.path.parent.name, len(each.truth)) for each in test.samples] == [
        ("ArtNouveau(Modern)", 1),
        ("Cubism", 0),
    ]
    assert (test.classes, test.problems, test[0].truth.difficult.tolist()) == (("person",), (), [False])
    assert len(read_dataset(folder)) == 3


def test_a_person_whose_labels_are_missing_is_not_taken_for_an_empty_image(folder):
    (folder / "Annotations/Cubism/d.jpg.xml").unlink()
    dataset = read_dataset(folder)
    assert len(dataset) == 2
    assert "d.jpg.xml: no such file" in dataset.problems[0]


def test_a_bad_row_is_refused(folder):
    (folder / "Annotations/person_test.txt").write_text("Cubism/d.jpg yes")
    with pytest.raises(InputError, match="followed by 1 or -1"):
        read_dataset(folder, "test")

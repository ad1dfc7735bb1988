"""`data check` and `data convert`."""

import json
import shutil

import pytest
import torch
from PIL import Image
from pycocotools.coco import COCO

from yolo_teach import InputError, read_dataset
from yolo_teach.cli import main
from yolo_teach.data.check import check_dataset, count_classes, lost_to_grid
from yolo_teach.data.convert import convert
from yolo_teach.data.formats.table import WRITERS
from yolo_teach.data.toys import write_faces
from yolo_teach.grid import Grid


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """Images 13 and 20 are the same, and a smaller copy of 5 joins them."""
    write_faces(folder := tmp_path_factory.mktemp("faces") / "set", 30)
    Image.open(folder / "images/faces5.jpg").resize((150, 150)).save(folder / "images/small.png")
    (folder / "annotations/small.xml").write_text("<annotation></annotation>")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("to", WRITERS)
def test_each_format_reads_back_the_same_boxes_classes_and_splits(to, faces, tmp_path):
    before, out = contents(faces), str(tmp_path / "new é")
    assert main(["data", "convert", str(faces), "--to", to, "--out", out, "--split", "60", "20", "20"]) == 0
    assert contents(faces) == before
    for split, expected in read_dataset(faces).split_randomly((60, 20, 20)).items():
        back = read_dataset(out, split)
        samples = {each.path.stem: each for each in back.with_classes(expected.classes)}
        assert (len(back), back.problems) == (len(expected), ())
        for each in expected:
            torch.testing.assert_close(samples[each.path.stem].truth.boxes, each.truth.boxes, atol=0.01, rtol=0)
            assert torch.equal(samples[each.path.stem].truth.labels, each.truth.labels)


def test_pycocotools_reads_our_json(voc_folder, tmp_path):
    convert(voc_folder, tmp_path / "coco", "coco")
    coco = COCO(tmp_path / "coco/annotations/instances_train.json")
    assert (len(coco.imgs), coco.anns[1]["bbox"], coco.cats[coco.anns[1]["category_id"]]["name"]) == (
        20,
        [5, 4, 50, 40],
        "red",
    )


def test_classes_merge_and_what_the_target_cannot_hold_is_named(voc_folder, tmp_path):
    xml = voc_folder / "Annotations/00.xml"
    xml.write_text(xml.read_text().replace("<bndbox>", "<difficult>1</difficult><pose>Left</pose><bndbox>"))
    (note,) = convert(voc_folder, tmp_path / "out", "yolo", rename={"red": "box", "blue": "box"})
    assert "pose" in note
    assert "difficult" in note
    assert count_classes(read_dataset(tmp_path / "out")) == {"box": 26}
    with pytest.raises(InputError, match="there is no class green"):
        convert(voc_folder, tmp_path / "other", "yolo", rename={"green": "box"})
    with pytest.raises(InputError, match="exists already"):
        convert(voc_folder, voc_folder, "yolo")
    assert not (tmp_path / "other").exists()


def test_a_split_is_seeded_and_keeps_copies_together(faces):
    dataset = read_dataset(faces)

    def places(seed):
        return {
            each.path.stem: name for name, part in dataset.split_randomly((40, 30, 30), seed).items() for each in part
        }

    assert places(0) == places(0) != places(1)
    for place in map(places, range(10)):
        assert (len(place), place["faces13"], place["faces5"]) == (31, place["faces20"], place["small"])
        assert 12 <= list(place.values()).count("train") <= 13


def test_check_names_each_fault_by_file_and_line(voc_folder, tmp_path, capsys):
    def change(number, old, new):
        xml = voc_folder / f"Annotations/{number:02}.xml"
        xml.write_text(xml.read_text().replace(old, new))

    (image := voc_folder / "JPEGImages/01.jpg").write_bytes(image.read_bytes()[:700])
    (voc_folder / "JPEGImages/02.jpg").unlink()
    change(3, "<xmax>76<", "<xmax>27<")
    change(4, "<xmax>83<", "<xmax>130<")
    change(5, "<xmax>90<", "<xmax>wide<")
    shutil.copy(voc_folder / "JPEGImages/06.jpg", voc_folder / "JPEGImages/20.jpg")
    assert main(["data", "check", str(voc_folder), "--json", "--sheet", str(tmp_path / "sheet.jpg")]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["images"], report["boxes"], report["classes"]) == (23, 22, {"blue": 10, "red": 12})
    expected = [
        ("01.jpg", "damaged"),
        ("02.xml", "is not there"),
        ("03.xml, line 3", "no area"),
        ("04.xml, line 3", "10 px outside"),
        ("05.xml, line 3", "should be a number"),
        ("06.jpg", "across the splits train and val"),
    ]
    assert len(report["problems"]) == len(expected)
    for where, what in expected:
        assert [each for each in report["problems"] if where in each and what in each]
    assert Image.open(tmp_path / "sheet.jpg").size == (1536, 1024)


@pytest.mark.parametrize("S", [1, 7, 13])
def test_the_boxes_that_a_grid_loses_are_those_that_the_encoder_drops(S, faces):
    dataset = check_dataset(faces).dataset
    unit_boxes, labels = [each.truth.boxes / each.size[0] for each in dataset], [each.truth.labels for each in dataset]
    assert lost_to_grid(dataset, S) == Grid(S, 2, 3).encode(unit_boxes, labels)[1] > 0

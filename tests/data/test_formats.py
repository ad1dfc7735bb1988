"""YOLO's text files and COCO's JSON, in the layouts that people have."""

import json

import pytest
from PIL import Image

from yolo_teach import InputError, read_dataset

ROW, BOX = "1 0.2 0.3 0.2 0.4", [20, 10, 60, 50]
COCO = {
    "images": [{"id": 7, "file_name": "a.jpg", "width": 200, "height": 100}],
    "categories": [{"id": 3, "name": "cat"}, {"id": 18, "name": "dog"}],
    "annotations": [{"id": 1, "image_id": 7, "category_id": 18, "bbox": [20, 10, 40, 40], "iscrowd": 0}],
}
XML = "<annotation><object><name>dog</name><bndbox><xmin>21</xmin><xmax>60</xmax><ymin>11</ymin><ymax>50</ymax>"
XML += "</bndbox></object></annotation>"
LAYOUTS = {
    "labelImg": {"a.jpg": None, "a.txt": ROW, "classes.txt": "cat\ndog\n"},
    "ultralytics": {
        "images/val/a.jpg": None,
        "labels/val/a.txt": ROW,
        "data.yaml": "path: /content/gone\nval: images/val\nnames:\n  0: cat\n  1: dog\n",
    },
    "roboflow": {
        "valid/images/a.jpg": None,
        "valid/labels/a.txt": ROW,
        "README.roboflow.txt": "Exported.",
        "data.yaml": "val: ../valid/images\nnc: 2\nnames: ['cat', 'dog']",
    },
    "darknet": {
        "obj/a.jpg": None,
        "obj/a.txt": ROW,
        "obj.names": "cat\ndog",
        "test.txt": "C:\\darknet\\data\\obj\\a.jpg\n",
        "obj.data": "classes = 2\nvalid = data/test.txt\nnames = data/obj.names\nbackup = backup/",
    },
    "coco": {"val2017/a.jpg": None, "annotations/instances_val2017.json": json.dumps(COCO, indent=1)},
    "roboflow's coco": {"valid/a.jpg": None, "valid/_annotations.coco.json": json.dumps(COCO)},
    "two folders": {"images/a.jpg": None, "annotations/a.xml": "\n" + XML},
    "one folder for each split": {"val/a.jpg": None, "val/a.xml": XML},
}


def write(folder, files, save=str.encode):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (200, 100)).save(folder / name) if text is None else (folder / name).write_bytes(save(text))
    return folder


def objects(dataset):
    return [(dataset.classes[label], pytest.approx(box)) for each in dataset for box, label, _ in each.truth.rows()]


@pytest.mark.parametrize("save", [str.encode, lambda text: (text + "\n\n").replace("\n", " \r\n").encode("utf-8-sig")])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_box_also_when_saved_on_windows(layout, save, tmp_path):
    folder = write(tmp_path / "my data é", LAYOUTS[layout], save)
    dataset = read_dataset(folder, None if layout in ("labelImg", "two folders") else "val")
    assert (objects(dataset), dataset.problems) == ([("dog", BOX)], ())


@pytest.mark.parametrize(
    "row",
    [
        "1.0e+00 2e-1 0.3 0.2 0.4",
        "1,0.2,0.3,0.2,0.4",
        "1, 0.2, 0.3, 0.2, 0.4",
        "1\t0,2\t0,3\t0,2\t0,4",
        "1 0.1 0.1 0.3 0.1 0.2 0.5",
    ],
)
def test_rows_as_other_programs_write_them(row, tmp_path):
    assert objects(read_dataset(write(tmp_path, {**LAYOUTS["labelImg"], "a.txt": row}))) == [("dog", BOX)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0 93 100 60 70", "looks like pixels"),
        ("1.5 .2 .3 .2 .4", "whole number"),
        ("nan .2 .3 .2 .4", "should be a number"),
        ("0 .2 .3 inf .4", "should be a number"),
        ("dog .2 .3 .2 .4", "should be a number"),
        ("2 .2 .3 .2 .4", "class 2 has no name"),
        ("0 .2 .3 .2", "4 fields"),
        ("0 .9 .9 .8 .8 .1 .2 .3", "8 fields"),
    ],
)
def test_a_bad_row_is_refused_by_file_and_line(row, message, tmp_path):
    with pytest.raises(InputError, match=rf"a\.txt, line 3: .*{message}"):
        read_dataset(write(tmp_path, {**LAYOUTS["labelImg"], "a.txt": f"{ROW}\n\n{row}"}))


def test_empty_boxes_and_unpaired_labels_are_named_and_a_bare_image_is_background(tmp_path):
    files = {**LAYOUTS["labelImg"], "a.txt": f"{ROW}\n0 .5 .5 0 .1", "b.jpg": None, "c.txt": ROW}
    dataset = read_dataset(write(tmp_path, files))
    assert [len(each.truth) for each in dataset] == [1, 0]
    assert sorted(each.split(":")[-2].rpartition(tmp_path.name)[2][1:] for each in dataset.problems) == [
        "a.txt, line 2",
        "c.txt",
    ]


def test_class_names_that_yaml_would_take_for_values_stay_text(tmp_path):
    files = {**LAYOUTS["roboflow"], "data.yaml": "val: valid/images\nnames: [no, 007]"}
    assert read_dataset(write(tmp_path, files)).classes == ("no", "007")


def test_a_coco_crowd_is_difficult_and_a_bad_annotation_is_named(tmp_path):
    def read(**changes):
        text = json.dumps({**COCO, "annotations": [{**COCO["annotations"][0], **changes}]})
        return read_dataset(write(tmp_path, {"a.jpg": None, "labels.json": text}) / "labels.json")

    assert read(iscrowd=1)[0].truth.difficult.tolist() == [True]
    with pytest.raises(InputError, match="annotation 1: no category"):
        read(category_id=4)
    with pytest.raises(InputError, match="annotation 1: its bbox"):
        read(bbox=[1, 2])

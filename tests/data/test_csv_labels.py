import pytest
from PIL import Image

from yolo_teach import InputError, read_dataset
from yolo_teach.data.reading import choose_split

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
CLEAN = HEADER + "a.jpg,60,40,cat,1,2,30.5,20\na.jpg,60,40,dog,5,6,50,30\nb é.jpg,60,40,cat,0,0,60,40\n"
RIGHT = {"a": [("cat", [1, 2, 30.5, 20]), ("dog", [5, 6, 50, 30])], "b é": [("cat", [0, 0, 60, 40])]}


@pytest.fixture
def folder(tmp_path):
    for name in ("images", "data"):
        (tmp_path / name).mkdir()
    for name in ("a", "b é", "c"):
        Image.new("RGB", (60, 40)).save(tmp_path / "images" / f"{name}.jpg")
    return tmp_path


def read(folder, text):
    (folder / "data/labels.csv").write_bytes(text.encode())
    return read_dataset(folder)


def contents(dataset):
    return {
        each.path.stem: [
            (dataset.classes[label], box.tolist())
            for label, box in zip(each.truth.labels, each.truth.boxes, strict=True)
        ]
        for each in dataset
    }


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n,,,,,,,\r\n",
        CLEAN.replace(",", ";").replace("30.5", "30,5"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "My labels\n\n" + CLEAN + HEADER,
        CLEAN.replace(HEADER, "File Name,Width,Height,Label,x_min,y_min,x_max,y_max\n"),
        CLEAN.replace("a.jpg", "C:\\Users\\me\\images\\a.png").replace("b é.jpg", "b e\u0301"),
        'label,xmin,xmax,ymin,ymax,image\ncat,1,"30.5",2,20,a.jpg\ndog,5,50,6,3e1,a.jpg\ncat,-1,61,0,40,b é.jpg',
        "image,x1,y1,x2,y2,width,height,label\na.jpg,1,2,30.5,20,29.5,18,cat\n"
        "a.jpg,5,6,50,30,45,24,dog\nb é.jpg,0,0,60,40,60,40,cat",
    ],
)
def test_as_people_save_it(folder, text):
    dataset = read(folder, text)
    assert (contents(dataset), dataset.problems) == (RIGHT, ())
    assert contents(read_dataset(folder / "data/labels.csv")) == RIGHT


def test_no_class_column_an_empty_image_and_a_difficult_box(folder):
    dataset = read(folder, "file,x1,y1,x2,y2,difficult\na.jpg,1,2,30,20,TRUE\nc.jpg,,,,,\n")
    assert contents(dataset) == {"a": [("object", [1, 2, 30, 20])], "c": []}
    assert dataset[0].truth.difficult.tolist() == [True]


def test_overlapping_files_are_splits_and_no_box_counts_twice(folder):
    rows = CLEAN.splitlines(keepends=True)
    (folder / "data/train_labels.csv").write_text("".join(rows[:3]), "utf-8")
    (folder / "data/test_labels.csv").write_text(rows[0] + rows[3], "utf-8")
    (folder / "data/scores.csv").write_bytes(b"epoch,loss\n1,\xe9")
    assert contents(read(folder, CLEAN)) == RIGHT
    assert list(contents(read_dataset(folder, "train"))) == ["a"]
    assert list(contents(read_dataset(folder, choose_split(folder, ["test", "val"])))) == ["b é"]


def test_a_folder_for_each_split_may_repeat_a_name(tmp_path):
    for split, right in (("train", 10), ("valid", 20)):
        (tmp_path / split).mkdir()
        Image.new("RGB", (60, 40)).save(tmp_path / split / "1.jpg")
        (tmp_path / split / "_annotations.csv").write_text(f"{HEADER}1.jpg,60,40,cat,0,0,{right},9")
    (sample,) = read_dataset(tmp_path, "val")
    assert (sample.path.parent.name, sample.truth.boxes[0, 2]) == ("valid", 20)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("gone.jpg,60,40,cat,1,1,9,9", "line 5: its image, gone.jpg, is not there"),
        ("c.jpg,600,400,cat,1,1,9,9", "line 5: labelled at size (600, 400)"),
        ("c.jpg,60,40,cat,9,1,9,9", "line 5: this box has no area"),
    ],
)
def test_what_is_left_out_is_named(folder, row, problem):
    dataset = read(folder, CLEAN + row)
    assert problem in dataset.problems[0]
    assert sum(len(each.truth) for each in dataset) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "c.jpg,60,40,cat,1,nan,9,9", "line 5: ymin should be a number"),
        (CLEAN + "c.jpg,60,40,cat,1,,9,9", "line 5: ymin should be a number"),
        (CLEAN + "c.jpg,60,40,,1,1,9,9", "line 5: a box has no class"),
        (CLEAN + "c.jpg,60,40,cat,1,1", "line 5: it has 6 fields"),
        (CLEAN + "c.jpg,60,40,cat,1,5,1,9,9", "line 5: it has 9 fields"),
        (CLEAN + 'c.jpg,60,40,cat,1,1,"1,024",9', "line 5: 1,024 may have"),
        (HEADER + "a.jpg,60,40,cat,0.1,0.1,0.5,0.9", "must be in pixels"),
        ("a.jpg,1,2,30,20,cat", "no header row"),
    ],
)
def test_what_cannot_be_understood_is_refused(folder, text, message):
    with pytest.raises(InputError, match=message):
        read(folder, text)

import shutil

import pytest
from PIL import ExifTags, Image

from yolo_teach import InputError, read_dataset
from yolo_teach.data.reading import choose_split

BOX = "<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>50</xmax><ymax>60</ymax></bndbox>"
CAT = f"<object><name>cat</name>{BOX}</object>"


def first_sample(folder, inside, before="", encoding="utf-8"):
    (folder / "Annotations/00.xml").write_bytes(f"{before}<annotation>{inside}</annotation>".encode(encoding))
    dataset = read_dataset(folder, "train")
    return dataset, dataset[0]


def test_splits_classes_and_the_change_to_continuous_corners(voc_folder):
    train = read_dataset(voc_folder, "train")
    assert [len(train), len(read_dataset(voc_folder, "val")), len(read_dataset(voc_folder))] == [20, 6, 26]
    assert (train.classes, train.problems, train[0].size) == (("blue", "red"), (), (120, 90))
    assert (train[0].truth.boxes.tolist(), train[0].truth.labels.tolist()) == ([[5, 4, 55, 44]], [1])


@pytest.mark.parametrize(
    "inside",
    [
        CAT,
        f"<size><width>0</width><height>0</height></size>{CAT}",
        f"<filename>other.png</filename><difficult>1</difficult>{CAT}",
        f"<object><part><name>head</name>{BOX.replace('11', '30')}</part><name> cat\r\n</name>{BOX}</object>",
        CAT.replace(BOX, "<bndbox><xmin>11</xmin><xmax>50.0</xmax><ymin> 21 </ymin><ymax>6e1</ymax></bndbox>"),
    ],
    ids=["bare", "size of 0", "stale fields", "part first", "other order"],
)
@pytest.mark.parametrize(
    ("before", "encoding"), [("", "utf-8-sig"), ("", "utf-16"), ('\r\n<?xml version="1.0"?>', "utf-8")]
)
def test_files_as_people_save_them(voc_folder, inside, before, encoding):
    dataset, sample = first_sample(voc_folder, inside, before, encoding)
    assert sample.truth.boxes.tolist() == [[10, 20, 50, 60]]
    assert (dataset.classes[sample.truth.labels], sample.truth.difficult.tolist(), sample.size) == (
        "cat",
        [False],
        (120, 90),
    )


def test_fractions_difficult_and_a_box_past_the_edge(voc_folder):
    inside = CAT.replace("21", "45.7").replace("50", "121").replace("<name>", "<difficult>1</difficult><name>")
    truth = first_sample(voc_folder, inside)[1].truth
    assert truth.boxes[0].tolist() == pytest.approx([10, 44.7, 120, 60])
    assert truth.difficult.tolist() == [True]


@pytest.mark.parametrize("xmax", ["11", "10", "3"])
def test_a_box_with_no_area_is_skipped_and_counted(voc_folder, xmax):
    dataset, sample = first_sample(voc_folder, CAT + CAT.replace("50", xmax))
    assert len(sample.truth) == 1
    assert "00.xml, line 1: this box has no area" in dataset.problems[0]


def test_an_image_with_no_objects_counts(voc_folder):
    dataset, sample = first_sample(voc_folder, "")
    assert (len(dataset), len(sample.truth)) == (20, 0)


@pytest.mark.parametrize(
    ("inside", "message"),
    [
        ("<object>", "mismatched tag"),
        (CAT.replace("21", "nan"), "ymin> should be a number"),
        (CAT.replace("21", "2,1"), "not '2,1'"),
        (CAT.replace("cat", ""), "no <name>"),
        ("<object><name>cat</name></object>", "xmin"),
    ],
)
def test_a_broken_label_file_is_refused_by_name(voc_folder, inside, message):
    with pytest.raises(InputError, match=f"00.xml.*{message}"):
        first_sample(voc_folder, inside)


def test_a_list_saved_on_windows(voc_folder):
    (voc_folder / "ImageSets/Main/val.txt").write_bytes("20 \r\n\r\n21\r\n20".encode("utf-8-sig"))
    assert [sample.path.name for sample in read_dataset(voc_folder, "val").samples] == ["20.jpg", "21.jpg"]


def test_unusable_images_are_named_and_the_rest_is_read(voc_folder, caplog):
    (voc_folder / "JPEGImages/01.jpg").unlink()
    (voc_folder / "JPEGImages/02.jpg").write_text("not an image")
    (voc_folder / "Annotations/03.xml").unlink()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # so it is 90 × 120 upright, and was labelled lying down
    Image.new("RGB", (120, 90)).save(voc_folder / "JPEGImages/04.jpg", exif=exif)
    dataset = read_dataset(voc_folder, "train")
    assert len(dataset) == 16
    for problem, name in zip(dataset.problems, ["01.xml", "02.jpg", "03.jpg", "04.xml"], strict=True):
        assert name in problem
        assert problem in caplog.text


def test_finding_the_data(voc_folder, tmp_path, monkeypatch):
    shutil.copytree(voc_folder, tmp_path / "home/VOCdevkit/VOC2007")
    monkeypatch.setenv("YOLO_TEACH_DATA", str(tmp_path / "home"))
    for path in ("VOCdevkit", "VOCdevkit/VOC2007", tmp_path / "home"):
        assert len(read_dataset(path, "val")) == 6
    for path, message in [("nowhere", "no such folder"), (voc_folder / "JPEGImages", "no labels for its images")]:
        with pytest.raises(InputError, match=message):
            read_dataset(path)


def test_choosing_a_split(voc_folder):
    (voc_folder / "ImageSets/Main/red_train.txt").write_text("00 1")
    assert choose_split(voc_folder, ["test", "val"]) == "val"
    with pytest.raises(InputError, match=r"has: train, val$"):
        read_dataset(voc_folder, "test")
    with pytest.raises(InputError, match="--split"):
        choose_split(voc_folder, ["test"])
    shutil.rmtree(voc_folder / "ImageSets")
    assert choose_split(voc_folder, ["val"]) is None


@pytest.mark.parametrize("seed", range(5))
def test_holding_out_keeps_copies_of_an_image_together(voc_folder, seed):
    for number in range(10):
        shutil.copy(voc_folder / f"JPEGImages/0{number}.jpg", voc_folder / f"JPEGImages/1{number}.jpg")
    rest, held = read_dataset(voc_folder, "train").hold_out(0.3, seed)
    assert (len(rest), len(held)) == (14, 6)
    assert not {each.path.read_bytes() for each in rest.samples} & {each.path.read_bytes() for each in held.samples}

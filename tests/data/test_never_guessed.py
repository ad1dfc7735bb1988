"""A label is paired only with the image that it names or lies beside, and what is unclear or unused is said."""

import json
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from yolo_teach import InputError, photo, read_dataset
from yolo_teach.cli import main
from yolo_teach.data.check import check_dataset
from yolo_teach.data.convert import convert
from yolo_teach.data.duplicates import find_duplicates, signature
from yolo_teach.data.formats import pairing
from yolo_teach.data.images import has_location

IMAGE = None  # 200×100
BOX = [20, 10, 60, 50]
ROW = "0 0.2 0.3 0.2 0.4"
HEADER = "filename,class,xmin,ymin,xmax,ymax\n"


def xml(name="cat", extra=""):
    box = "<bndbox><xmin>21</xmin><ymin>11</ymin><xmax>60</xmax><ymax>50</ymax></bndbox>"
    return f"<annotation>{extra}<object><name>{name}</name>{box}</object></annotation>"


def labelme(*shapes):
    shapes = [{"label": "cat", "shape_type": kind, "points": points} for kind, points in shapes]
    return json.dumps({"shapes": shapes, "imagePath": "a.jpg", "imageWidth": 200, "imageHeight": 100}, indent=2)


def cvat(shape, about=""):
    return f'<annotations><image name="a.jpg" width="200" height="100" {about}>{shape}</image></annotations>'


def coco(**annotation):
    annotations = [{"id": 1, "image_id": 1, "category_id": 1, **annotation}]
    images = [{"id": 1, "file_name": "a.jpg"}]
    return json.dumps({"images": images, "categories": [{"id": 1, "name": "cat"}], "annotations": annotations})


@pytest.fixture
def write(tmp_path):
    def write(files, save=str.encode):
        for name, content in files.items():
            path = tmp_path / "set" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is IMAGE:
                Image.new("RGB", (200, 100), (sum(name.encode()) % 256, len(name), 0)).save(path)
            else:
                path.write_bytes(content if isinstance(content, bytes) else save(content))
        return tmp_path / "set"

    return write


def objects(dataset, root):
    """Each image's class names. Every box must be BOX."""
    for sample in dataset:
        for box in sample.truth.boxes.tolist():
            assert box == pytest.approx(BOX, abs=0.01)
    names = {each.path: [dataset.classes[label] for label in each.truth.labels] for each in dataset}
    return {path.relative_to(root).as_posix(): each for path, each in names.items()}


ONE_CAT = {
    "labelme": {"a.json": labelme(("rectangle", [[60, 50], [20, 10]]))},
    "labelme polygon": {"a.json": labelme(("polygon", [[20, 10], [60, 20], [30, 50]]))},
    "labelme circle": {"a.json": labelme(("circle", [[40, 30], [52, 46]]), ("point", [[1, 1]]))},
    "cvat": {"annotations.xml": cvat('<box label="cat" xtl="20" ytl="10" xbr="60" ybr="50"/><tag label="day"/>')},
    "cvat turned": {"annotations.xml": cvat('<box label="cat" xtl="20" ytl="10" xbr="60" ybr="50" rotation="90"/>')},
    "cvat polygon": {"annotations.xml": cvat('<polygon label="cat" points="20,10;60,20;30,50"/>')},
    "makesense": {
        "labels_my-test.csv": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\ncat,20,10,40,40,a.jpg"
    },
    "a column named labels": {"l.CSV": "image,labels,x1,y1,x2,y2\na.jpg,cat,20,10,60,50"},
    "an empty object": {"a.xml": xml(extra="<object/>")},
    "a polygon with no bbox": {"l.json": coco(bbox=[], segmentation=[[20, 10, 60, 20, 30, 50]])},
    "a score in each row": {"a.txt": f"{ROW} 0.87", "classes.txt": "cat"},
    "keypoints with flags": {"a.txt": f"{ROW} 0.2 0.2 2 0 0 0", "classes.txt": "cat"},
    "keypoints, declared": {"a.txt": f"{ROW} 0.2 0.2 0.25 0.3", "classes.txt": "cat", "data.yaml": "task: pose"},
    "another case": {"A.XML": xml()},
    "a caption beside": {"a.xml": xml(), "a.txt": "A cat on a mat."},
    "two formats that agree": {"a.xml": xml(), "a.txt": ROW, "classes.txt": "cat"},
    "predictions beside": {
        "a.xml": xml(),
        "out/p.csv": "image,xmin,ymin,xmax,ymax,confidence,name\na.jpg,1,2,9,9,.3,dog",
    },
    "a backup of the folder": {"labels/a.xml": xml(), "labels_old/a.xml": xml("dog")},
}


@pytest.mark.parametrize("save", [str.encode, lambda text: (text + "\n\n").replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize("case", ONE_CAT)
def test_ordinary_files_give_the_same_cat_also_when_saved_on_windows(case, save, write):
    root = write({"a.jpg": IMAGE, **ONE_CAT[case]}, save)
    assert objects(read_dataset(root), root) == {"a.jpg": ["cat"]}
    assert check_dataset(root).parts == {}


@pytest.mark.parametrize("encoding", ["GBK", "Shift_JIS", "utf-16"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, write):
    text = f'<?xml version="1.0" encoding="{encoding}"?>{xml("猫")}'
    assert read_dataset(write({"a.jpg": IMAGE, "a.xml": text.encode(encoding)})).classes == ("猫",)


@pytest.mark.parametrize(
    ("files", "expected", "reported"),
    [
        (
            {"dogs/1.jpg": IMAGE, "l.csv": f"{HEADER}cats/1.jpg,cat,20,10,60,50\ndogs/1.jpg,dog,20,10,60,50"},
            {"dogs/1.jpg": ["dog"]},
            "line 2",
        ),
        (
            {"1.jpg": IMAGE, "l.csv": f"{HEADER}1.png,cat,20,10,60,50\n1.jpg,dog,20,10,60,50"},
            {"1.jpg": ["dog"]},
            "line 2",
        ),
        (
            {"a/images/1.jpg": IMAGE, "b/images/2.jpg": IMAGE, "b/labels/1.txt": ROW, "b/labels/2.txt": ROW},
            {"a/images/1.jpg": [], "b/images/2.jpg": ["class 0"]},
            "1.txt",
        ),
        (
            {"a/1.jpg": IMAGE, "a/1.xml": xml(), "b/1.xml": xml("dog"), "c/1.jpg": IMAGE, "c/1.xml": xml("cow")},
            {"a/1.jpg": ["cat"], "c/1.jpg": ["cow"]},
            "1.xml",
        ),
        (
            {"images/2.jpg": IMAGE, "labels/2.xml": xml(), "labels/1.xml": xml(), "masks/1.png": IMAGE},
            {"images/2.jpg": ["cat"]},
            "1.xml",
        ),
        (
            {"images/train/1.jpg": IMAGE, "labels/train/1.xml": xml(), "labels/val/1.xml": xml("dog")},
            {"images/train/1.jpg": ["cat"]},
            "1.xml",
        ),
    ],
)
def test_a_deleted_images_label_goes_to_no_other_image(files, expected, reported, write):
    root = write(files)
    dataset = read_dataset(root)
    assert objects(dataset, root) == expected
    assert reported in dataset.problems[0]


def test_folders_of_any_names_pair_by_what_they_have_in_common(write):
    files = {f"photos/{day}/1.jpg": IMAGE for day in ("mon", "tue")}
    root = write({**files, "boxes/mon/1.xml": xml(), "boxes/tue/1.xml": xml("dog")})
    assert objects(read_dataset(root), root) == {"photos/mon/1.jpg": ["cat"], "photos/tue/1.jpg": ["dog"]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"l.csv": f"{HEADER}a.jpg,cat,20,10,60,50", "l_old.csv": f"{HEADER}a.jpg,dog,20,10,60,50"},
            r"l\.csv and .*l_old\.csv label a\.jpg differently\. Name the file",
        ),
        ({"a.xml": xml("dog"), "a.txt": ROW, "classes.txt": "cat"}, "--format yolo or --format voc"),
        ({"a.txt": ROW, "data.yaml": "nc: 3\nnames: [cat dog, bird]"}, "3 classes, but names 2"),
        ({"a.txt": ROW, "classes.txt": "cat\n\ndog"}, "blank line"),
        ({"a.txt": f"{ROW} 0.2 0.2 0.25 0.3"}, "polygon, or a box followed by keypoints"),
        ({"l.csv": "image,species,x1,y1,x2,y2\na.jpg,cat,20,10,60,50"}, "If species holds the classes"),
        ({"l.csv": f"{HEADER}a.jpg,cat,20,10,60,50".encode("utf-16")}, "save it as UTF-8"),
        ({"a.png": IMAGE, "a.xml": xml()}, "it fits 2 images"),
        ({"labels.zip": b"PK"}, "unpack it"),
        ({"annotations.xml": "<annotations><track/></annotations>"}, "CVAT for images"),
    ],
)
def test_where_there_are_two_readings_the_message_says_how_to_choose(files, message, write):
    with pytest.raises(InputError, match=message):
        read_dataset(write({"a.jpg": IMAGE, **files}))


def test_a_format_can_be_chosen_and_the_other_files_are_named_if_none_is(write, capsys):
    root = write({"a.jpg": IMAGE, "a.xml": xml("dog"), "a.txt": ROW, "classes.txt": "cat"})
    assert read_dataset(root, format="voc").classes == ("dog",)
    assert main(["data", "check", str(root), "--format", "yolo", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["classes"] == {"cat": 1}
    assert "a.xml: not used" in check_dataset(write({"a.xml": xml()})).problems[0]


def test_a_missing_split_is_not_filled_from_next_door(write):
    files = {"pets/train/images/1.jpg": IMAGE, "pets/train/labels/1.txt": ROW}
    files |= {
        f"{folder}/{name}": each
        for folder in (".", "test")
        for name, each in (("images/2.jpg", IMAGE), ("labels/2.txt", ROW))
    }
    root = write({**files, "pets/data.yaml": "train: ../train/images\ntest: ../test/images\nnames: [cat]"})
    checked = check_dataset(root / "pets")
    assert (len(checked.dataset), list(checked.parts)) == (1, ["train"])
    assert "the split test is missing" in checked.problems[0]


def test_a_settings_file_may_plainly_point_outside(write):
    files = {"pets/images/1.jpg": IMAGE, "pets/labels/1.txt": ROW}
    root = write({**files, "config/pets.yaml": "path: ../pets\ntrain: images\nnames: [cat]"})
    assert objects(read_dataset(root / "config/pets.yaml", "train"), root) == {"pets/images/1.jpg": ["cat"]}


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        (["bus", "car", "train"], {}),
        (["beaker", "test_tube"], {}),
        (["Train", "Validation"], {"train": 1, "val": 1}),
        (["train/bus", "train/train", "val/bus", "val/train"], {"train": 2, "val": 2}),
        (["train"], {"train": 1}),
    ],
)
def test_a_class_named_train_is_no_split(folders, splits, write):
    root = write(
        {f"{each}/1.{suffix}": content for each in folders for suffix, content in (("jpg", IMAGE), ("xml", xml()))}
    )
    checked = check_dataset(root)
    assert (len(checked.dataset), {name: len(part) for name, part in checked.parts.items()}) == (len(folders), splits)


def test_cvats_own_names_for_splits(write, voc_folder):
    (voc_folder / "ImageSets/Main/train.txt").rename(voc_folder / "ImageSets/Main/Training.txt")
    (voc_folder / "ImageSets/Main/val.txt").rename(voc_folder / "ImageSets/Main/Validation.txt")
    assert (len(read_dataset(voc_folder, "train")), len(read_dataset(voc_folder, "val"))) == (20, 6)
    shape = '<box label="cat" xtl="20" ytl="10" xbr="60" ybr="50"/>'
    files = {"images/Validation/a.jpg": IMAGE, "images/Train/a.jpg": IMAGE}
    root = write({**files, "annotations.xml": cvat(shape, 'subset="Validation"')})
    assert objects(read_dataset(root, "val"), root) == {"images/Validation/a.jpg": ["cat"]}


def test_class_numbers_with_no_names_are_kept(write, tmp_path):
    rows = "".join(f"{label}{ROW[1:]}\n" for label in (10, 2))
    convert(write({"a.jpg": IMAGE, "a.txt": rows}), tmp_path / "out", "yolo")
    assert [line.split()[0] for line in (tmp_path / "out/labels/a.txt").read_text().splitlines()] == ["10", "2"]


def test_whatever_goes_unused_is_reported_and_so_is_a_class_that_cannot_be_learned(write, caplog):
    names = {"train": "cat", "val": "dog", "extra": "cat"}
    files = {f"{folder}/1.xml": xml(name) for folder, name in names.items()}
    root = write({**files, **{f"{folder}/1.jpg": IMAGE for folder in names}, "train/2.jpg": IMAGE})
    read_dataset(root, "train")
    problems = "\n".join(check_dataset(root).problems)
    for text in (caplog.text, problems):
        assert "2.jpg: it has no label file" in text
        assert f"{root / 'extra/1.jpg'}: it is in no split" in text
    assert "the class dog has no training example" in problems


def test_a_zip_is_read_and_writes_nothing_outside(write, tmp_path, monkeypatch):
    monkeypatch.setenv("YOLO_TEACH_DATA", str(tmp_path / "home"))
    root = write({"a.jpg": IMAGE, "a.xml": xml()})
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.write(root / "a.jpg", "set/a.jpg")
        archive.write(root / "a.xml", "set/a.xml")
        archive.writestr("__MACOSX/set/._a.xml", "junk")
        archive.writestr("../../../escaped", "x")
    assert read_dataset(tmp_path / "set.zip").classes == ("cat",)
    assert not (tmp_path / "escaped").exists()
    (tmp_path / "cut.zip").write_bytes((tmp_path / "set.zip").read_bytes()[:300])
    with pytest.raises(InputError, match="damaged"):
        read_dataset(tmp_path / "cut.zip")


@pytest.mark.parametrize("table", [False, True])
def test_repeated_file_names_cost_no_comparisons(table, write, monkeypatch):
    folders = [f"clip{number}" for number in range(60)]
    labels = {f"{each}/1.xml": xml(each) for each in folders}
    if table:
        labels = {"l.csv": HEADER + "".join(f"{each}/1.jpg,{each},20,10,60,50\n" for each in folders)}
    root = write({**labels, **{f"{each}/1.jpg": IMAGE for each in folders}})
    comparisons = []
    fit = pairing._fit
    monkeypatch.setattr(pairing, "_fit", lambda *arguments: comparisons.append(1) or fit(*arguments))
    assert objects(read_dataset(root), root) == {f"{each}/1.jpg": [each] for each in folders}
    assert len(comparisons) <= len(folders)


def test_a_fixed_cameras_photos_are_no_duplicates_but_their_copies_are(tmp_path):
    scene = photo("horses").resize((1280, 720))
    for number, x in enumerate(np.linspace(100, 1100, 6)):
        frame = scene.copy()
        ImageDraw.Draw(frame).ellipse([x, 60, x + 11, 71], "#303030")
        frame.save(tmp_path / f"{number}.jpg")
    Image.open(tmp_path / "2.jpg").resize((640, 360)).save(tmp_path / "6.jpg", quality=50)
    assert find_duplicates([signature(path) for path in sorted(tmp_path.iterdir())]) == [[2, 6]]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic", "tiff"])
def test_a_copy_loses_its_gps_position_and_stays_upright(suffix, write, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 22.0, 48.0)
    exif[ExifTags.Base.Orientation] = 6
    root = write({"a.xml": xml(), "b.xml": xml(), "b.jpg": IMAGE})
    Image.new("RGB", (100, 200)).save(root / f"a.{suffix}", exif=exif.tobytes())
    assert has_location(root / f"a.{suffix}")
    convert(root, tmp_path / "out", "voc")
    copy, other = read_dataset(tmp_path / "out")
    assert (copy.size, copy.truth.boxes.tolist(), dict(Image.open(copy.path).getexif())) == ((200, 100), [BOX], {})
    assert other.path.read_bytes() == (root / "b.jpg").read_bytes()


def test_one_name_in_two_forms_is_one_class_and_in_two_cases_is_pointed_out(write):
    rows = "".join(f"a.jpg,{name},20,10,60,50\n" for name in ("caf\u00e9", "cafe\u0301\x1b", "Caf\u00e9"))
    checked = check_dataset(write({"a.jpg": IMAGE, "l.csv": HEADER + rows}))
    assert checked.dataset.classes == ("Café", "café")
    assert "Café and café count as different classes" in checked.problems[0]


def test_a_licence_plate_is_no_licence_and_a_runs_files_are_no_data(write):
    files = {"license_plate.jpg": IMAGE, "license_plate.txt": ROW, "LICENSE.txt": "MIT", "a.boxed.jpg": IMAGE}
    root = write({**files, "runs/mine/curves.png": IMAGE, "runs/mine/last.safetensors": b""})
    dataset = read_dataset(root)
    assert (objects(dataset, root), dataset.problems) == ({"license_plate.jpg": ["class 0"]}, ())


@pytest.mark.parametrize("named", ["set", ".", "../set", "set/data.yaml"])
@pytest.mark.parametrize("settings", ["path: {0}\ntrain: images/train", "train: {0}/images/train", "train: list.txt"])
def test_absolute_paths_into_a_folder_that_is_named_relatively(settings, named, write, tmp_path, monkeypatch):
    files = {"images/train/1.jpg": IMAGE, "labels/train/1.txt": ROW, "list.txt": f"{tmp_path}/set/images/train/1.jpg"}
    root = write({**files, "data.yaml": settings.format(tmp_path / "set") + "\nnames: [cat]"})
    monkeypatch.chdir(tmp_path if named.startswith("set") else root)
    dataset = read_dataset(named, "train")
    assert (len(dataset), len(dataset[0].truth), dataset.problems) == (1, 1, ())


def test_one_table_follows_the_splits_of_its_images_folders(write):
    rows = "".join(f"{name}.jpg,{name},20,10,60,50\n" for name in ("cat", "dog"))
    root = write({"images/train/cat.jpg": IMAGE, "images/test/dog.jpg": IMAGE, "labels.csv": HEADER + rows})
    assert objects(read_dataset(root, "train"), root) == {"images/train/cat.jpg": ["cat"]}


def test_a_table_that_is_in_no_split_is_named(write, caplog):
    files = {f"{name}.csv": f"{HEADER}{name}.jpg,cat,20,10,60,50" for name in ("train", "val", "batch2")}
    assert len(read_dataset(write({**files, **{name.replace("csv", "jpg"): IMAGE for name in files}}), "train")) == 1
    assert "batch2.csv: its name tells no split" in caplog.text


def test_cvats_list_named_default_is_no_split(voc_folder):
    (voc_folder / "ImageSets/Main/train.txt").unlink()
    (voc_folder / "ImageSets/Main/val.txt").rename(voc_folder / "ImageSets/Main/default.txt")
    assert check_dataset(voc_folder).parts == {}

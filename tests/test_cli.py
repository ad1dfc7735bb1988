import json
import shutil
import subprocess
import sys

import pytest
from PIL import ExifTags, Image

from yolo_teach import photo
from yolo_teach.cli import main
from yolo_teach.data.images import PHOTOS


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        status = main([str(each) for each in arguments])
        return status, *capsys.readouterr()

    return run


def test_help_does_not_wait_for_pytorch():
    for module in ("yolo_teach", "yolo_teach.app"):
        result = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", module, "--help"], capture_output=True, text=True
        )
        assert "usage:" in result.stdout
        assert "torch" not in result.stderr


def test_bad_images_get_a_line_each_and_the_rest_are_done(cli, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(PHOTOS["dog"].read_bytes()[:60000])
    Image.new("1", (12000, 12000)).save(tmp_path / "huge.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo("dog").rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif, quality=95)

    status, out, err = cli("detect", tmp_path / "missing.jpg", tmp_path, PHOTOS["dog"], "--json")
    turned, plain = map(json.loads, out.splitlines())
    assert status == 1
    assert [name in line for name, line in zip(["missing", "cut", "huge"], err.splitlines(), strict=True)] == [True] * 3
    assert plain["image"] == str(PHOTOS["dog"])
    assert list(plain["detections"][0]) == ["label", "score", "box"]
    assert turned["detections"][0]["box"] == pytest.approx(plain["detections"][0]["box"], abs=8)


def test_out_keeps_images_of_one_name_apart_and_spares_the_inputs(cli, tmp_path):
    for name in ("a/x.jpg", "b/X.jpg"):
        (tmp_path / name).parent.mkdir()
        shutil.copy(PHOTOS["dog"], tmp_path / name)
    for _ in range(2):  # the second run does not take the first one's output for input
        assert cli("detect", tmp_path, "--out", tmp_path / "a")[0] == 0
    assert {path.name for path in (tmp_path / "a").iterdir()} == {"x.jpg", "x.boxed.jpg", "X-2.boxed.jpg"}

    assert cli("detect", tmp_path / "a/x.jpg", "--out", tmp_path / "one.png")[0] == 0
    with Image.open(tmp_path / "one.png") as boxed:
        assert (boxed.format, boxed.size) == ("PNG", (768, 576))
    assert "would overwrite" in cli("detect", tmp_path / "a/x.jpg", "--out", tmp_path / "b/../a/x.jpg")[2]
    assert (tmp_path / "a/x.jpg").read_bytes() == PHOTOS["dog"].read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["detect", "x.jpg", "--threshold", "nan"], "from 0 to 1"),
        (["detect", "x.jpg", "--model", "nothing"], "no such file"),
        (["detect", "x.jpg", "--device", "abacus"], "cannot use the device"),
        (["detect", "x.jpg", "y.jpg", "--out", "z.jpg"], "name a folder"),
        (["eval", "--data", "nowhere"], "no such folder"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert message in err


def test_train_then_eval_then_detect(cli, voc_folder, tmp_path, caplog):
    run = tmp_path / "my run"
    status, out, _ = cli(
        "train", "--data", voc_folder, "--model", "voc", "--out", run, "--epochs", 2, "--size", 56, "-S", 4
    )
    assert status == 0
    assert "20 images" in out
    assert "epoch   2" in out

    report = json.loads(cli("eval", "--data", voc_folder, "--model", run, "--json")[1])
    assert [report[key] for key in ("split", "images", "method")] == ["val", 6, "11-point"]
    assert report["mAP"] == pytest.approx((report["AP"]["red"] + report["AP"]["blue"]) / 2)
    assert "flatter" not in caplog.text
    assert "split train: mAP" in cli("eval", "--data", voc_folder, "--split", "train", "--model", run)[1]
    assert "trained or chosen on 20 of these 20 images" in caplog.text
    assert cli("detect", PHOTOS["dog"], "--model", run / "last.safetensors")[0] == 0

import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image

from yolo_teach import InputError, photo, read_picture
from yolo_teach.data.images import PHOTOS, find_images, image_size


@pytest.fixture
def upright():
    """48 × 32, and red in the top-left quarter only."""
    image = Image.new("RGB", (48, 32), (0, 0, 255))
    image.paste((255, 0, 0), (0, 0, 24, 16))
    return image


def assert_close(image, expected, tolerance=8):
    assert (image.mode, image.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(image, float) - np.asarray(expected, float)).mean() <= tolerance


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (6, "ROTATE_90"), (8, "ROTATE_270")]
)
def test_exif_orientation_is_applied_once(upright, tmp_path, suffix, orientation, stored):
    exif, path = Image.Exif(), tmp_path / f"turned{suffix}"
    exif[ExifTags.Base.Orientation] = orientation
    upright.transpose(Image.Transpose[stored]).save(path, exif=exif.tobytes())
    assert image_size(path) == (48, 32)
    with Image.open(path) as opened:
        for source in (path, str(path), opened, read_picture(path)):
            assert_close(read_picture(source), upright)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", ".jpg"),
        ("LA", ".png"),
        ("P", ".gif"),
        ("P", ".png"),
        ("RGBA", ".png"),
        ("CMYK", ".jpg"),
        ("1", ".bmp"),
        ("RGB", ".heic"),
    ],
)
def test_every_mode_reads_alike_from_a_path_and_from_pil(upright, tmp_path, mode, suffix):
    converted = upright.convert(mode)
    converted.save(tmp_path / f"x{suffix}")
    assert_close(read_picture(tmp_path / f"x{suffix}"), converted.convert("RGB"))
    assert_close(read_picture(converted), converted.convert("RGB"), 0)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_16_bit_grey_is_scaled_and_not_clipped(tmp_path, suffix):
    array = np.full((4, 6), 30000, np.uint16)
    Image.fromarray(array).save(tmp_path / f"x{suffix}")
    for source in (tmp_path / f"x{suffix}", Image.fromarray(array), array):
        assert read_picture(source).getpixel((0, 0)) == (117, 117, 117)


def test_what_hides_under_transparency_does_not_show():
    array = np.zeros((4, 6, 4), np.uint8)
    palette = Image.new("P", (6, 4))
    palette.info["transparency"] = 0
    for source in (array, Image.fromarray(array), palette):
        assert read_picture(source).getpixel((0, 0)) == (255, 255, 255)


def test_arrays_and_tensors(upright):
    array = np.array(upright)
    tensor = torch.from_numpy(array).permute(2, 0, 1)
    for source in (array, array / 255, array.astype(np.uint16) * 257, tensor, tensor / 255):
        assert_close(read_picture(source), upright, 0)
    assert read_picture(array[..., :1]).getpixel((0, 0)) == (255, 255, 255)


def test_the_callers_image_is_left_alone(upright):
    upright.info["note"] = "mine"
    read_picture(upright).paste((0, 0, 0), (0, 0, 48, 32))
    assert (upright.info["note"], upright.getpixel((0, 0))) == ("mine", (255, 0, 0))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((0, 5, 3), np.uint8), "shape"),
        (np.zeros((3, 50, 50), np.uint8), "shape"),
        (np.full((5, 5), 200.0), "floats from 0 to 1"),
        (np.full((5, 5), np.nan), "floats from 0 to 1"),
        (Image.new("RGB", (0, 0)), "no pixels"),
        (None, "not a NoneType"),
    ],
)
def test_bad_values_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_picture(source)


def png_claiming(side):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(b"\0")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "not a readable image"),
        (b"<html>", "not a readable image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 5 5\n", "not a readable image"),
        (PHOTOS["dog"].read_bytes()[:60000], "damaged"),
        (png_claiming(11_000), "120 megapixels"),
        (png_claiming(100_000), "120 megapixels"),
    ],
    ids=["missing", "empty", "page", "postscript", "cut", "huge", "bomb"],
)
@pytest.mark.filterwarnings("error")
def test_a_bad_file_gets_one_line_with_its_name(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        read_picture(tmp_path / "bad.jpg")
    assert str(caught.value).count("bad.jpg") == 1
    assert "\n" not in str(caught.value)


def test_a_folder_is_searched_without_its_hidden_files(tmp_path):
    for name in ("b.JPG", "._b.jpg", "notes.txt", "more/a.heic", ".ipynb_checkpoints/c.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [tmp_path / "b.JPG", tmp_path / "more/a.heic"]


def test_bundled_photos():
    assert photo("dog").size == (768, 576)
    with pytest.raises(InputError, match="dog, person"):
        photo("cat")

"""The one image reader: whatever comes in, an upright 8-bit RGB image comes out."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from torch import Tensor

from ..boxes import Size
from ..errors import InputError
from ..system.files import find_files

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS is the limit here

ImageSource = str | os.PathLike[str] | io.BytesIO | Image.Image | np.ndarray | Tensor
MAX_PIXELS = 120_000_000
SUFFIXES = {
    suffix: kind
    for suffix, kind in Image.registered_extensions().items()
    if kind in ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")  # no other decoder is ever run
}
_FORMATS = sorted(set(SUFFIXES.values()), key=lambda kind: (kind not in ("JPEG", "PNG"), kind))  # tried in this order
PHOTOS = {
    name: Path(__file__).parents[1] / "photos" / f"{name}.jpg"
    for name in ("dog", "person", "horses", "eagle", "kite", "scream")
}
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down first"


def read_picture(source: ImageSource) -> Image.Image:
    """Read a file, a PIL image, an RGB array [H, W] or [H, W, channels], or a tensor [channels, H, W].

    Arrays and tensors hold uint8, uint16, or floats from 0 to 1. Transparent parts become white.
    """
    return read_reduced(source, None)[0]


def read_reduced(source: ImageSource, least: int | None) -> tuple[Image.Image, Size]:
    """The image and its true size. A large JPEG file is decoded smaller, with sides of at least `least`."""
    if isinstance(source, Tensor):
        source = (source.movedim(0, -1) if source.ndim == 3 else source).numpy(force=True)
    if isinstance(source, np.ndarray):
        source = Image.fromarray(_to_uint8(source))
    with _opened(source) as image:
        size = _upright_size(image)
        if least and image is not source and min(size) > max(2 * least, 2000) and image.draft(None, (least, least)):
            return _to_rgb(ImageOps.exif_transpose(image)), size
        upright = _to_rgb(ImageOps.exif_transpose(image))
        return upright, upright.size


def photo(name: str = "dog") -> Image.Image:
    """One of the photos that come with the package."""
    if name not in PHOTOS:
        raise InputError(f"no bundled photo is named {name!r}; there are: {', '.join(PHOTOS)}")
    return read_picture(PHOTOS[name])


def write_image(path: Path, image: Image.Image, quality: int = 92, optimize: bool = False) -> None:
    """In the format of its suffix. Pillow itself would not notice a disk that fills up during its last write."""
    content = io.BytesIO()
    image.save(content, SUFFIXES[path.suffix.lower()], quality=quality, optimize=optimize)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.getvalue())


def image_size(path: Path) -> Size:
    """The size that `read_picture` would give, from the file's header."""
    with _opened(path) as image:
        return _upright_size(image)


def _upright_size(image: Image.Image) -> Size:
    # Pillow reports a TIFF's size already turned, and a PNG's getexif() would decode all its pixels.
    sideways = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if sideways else image.size


def find_images(folder: Path) -> list[Path]:
    """The images in a folder and the folders below it, by name. Hidden files and folders are passed over."""
    return sorted(path for path in find_files(folder) if path.suffix.lower() in SUFFIXES)


def thumbnail(path: Path, side: int, mode: str) -> tuple[Image.Image, Size]:
    """The upright image as a small square in that mode, quickly; and its true size."""
    with _opened(path) as image:
        size = _upright_size(image)
        image.draft(None, (max(128, 4 * side),) * 2)
        if "exif" in image.info or image.mode not in ("RGB", "L"):
            image = _to_rgb(ImageOps.exif_transpose(image))
        return image.convert(mode).resize((side, side), Image.Resampling.BILINEAR), size


def has_location(path: Path) -> bool:
    """Whether the file may say where it was taken."""
    with _opened(path) as image:
        if image.getexif().get_ifd(ExifTags.IFD.GPSInfo):
            return True
        notes = [value for value in image.info.values() if isinstance(value, str | bytes)]  # XMP among them
        return any(mark in repr(note) for note in notes for mark in ("GPSL", "GpsL", "Latitude"))


def is_plain(path: Path) -> bool:
    """Whether even the simplest program reads this file as we do."""
    with _opened(path) as image:
        usual = SUFFIXES.get(path.suffix.lower()) == image.format and path.suffix.lower() in (".jpg", ".jpeg", ".png")
        return usual and image.mode in ("RGB", "L") and image.getexif().get(ExifTags.Base.Orientation, 1) == 1


@contextmanager
def _opened(source: str | os.PathLike[str] | io.BytesIO | Image.Image) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever goes wrong with it inside the block becomes one line."""
    if not isinstance(source, str | os.PathLike | io.BytesIO | Image.Image):
        raise InputError(f"an image is a path, a PIL image, an array or a tensor, not a {type(source).__name__}")
    name = "image" if isinstance(source, Image.Image | io.BytesIO) else os.fspath(source)
    try:
        if isinstance(source, Image.Image):
            yield _within_limits(source)
        else:
            file = source if isinstance(source, io.BytesIO) else Path(source).expanduser()
            with Image.open(file, formats=_FORMATS) as image:
                yield _within_limits(image)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(f"{name}: {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not a readable image (JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP, GIF, PPM)") from error
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # decoders raise many kinds of error for a damaged file
        reason = getattr(error, "strerror", None) or f"damaged image ({' '.join(str(error).split())})"
        raise InputError(f"{name}: {reason}") from error


def _within_limits(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    if 0 in image.size:
        raise InputError("has no pixels")
    return image


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray(_to_uint8(np.asarray(image).clip(0, 65535).astype(np.uint16)))
    elif image.mode == "F":
        image = Image.fromarray(_to_uint8(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image.info.clear()  # no orientation is left to apply twice, and no GPS position to pass on
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_uint8(array: np.ndarray) -> np.ndarray:
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise InputError(f"an image array has shape [H, W] or [H, W, 1 to 4 channels], not {list(array.shape)}")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise InputError(f"the array is {_TOO_LARGE}")
    if array.shape[2:] == (1,):
        array = array[..., 0]
    if array.dtype == np.uint8:
        return array
    if array.dtype == np.uint16:
        return (array / np.float32(257)).round().astype(np.uint8)
    if array.dtype.kind in "fb" and array.min() >= -0.001 and array.max() <= 1.001:
        return (array * np.float32(255)).round().astype(np.uint8)
    raise InputError(f"pixels must be uint8, uint16, or floats from 0 to 1; these are {array.dtype} on another scale")

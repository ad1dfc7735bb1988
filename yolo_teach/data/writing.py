"""Write a data set, with copies of its images, in any format that has a writer."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from .formats.labels import Labels, Parts
from .formats.places import SPLITS
from .formats.table import WRITERS
from .images import SUFFIXES, has_location, is_plain, read_picture, write_image


def writer_for(to: str) -> type[Labels]:
    if to not in WRITERS:
        raise InputError(f"the formats are {', '.join(WRITERS)}, not {to!r}")
    return WRITERS[to]


def write_dataset(root: Path, parts: Parts, to: str) -> None:
    """Into a folder that is being made `atomically`."""
    writer = writer_for(to)
    stems = _stems(parts, for_darknet=to == "darknet")
    copied = {}
    for split, part in parts.items():
        folder = root / writer.image_folder(split)
        folder.mkdir(parents=True, exist_ok=True)
        samples = [replace(each, path=_copy(each.path, folder / stems[each.path], to == "darknet")) for each in part]
        copied[split] = replace(part, samples=tuple(samples))
    writer.write(root, copied)


def _stems(parts: Parts, for_darknet: bool) -> dict[Path, str]:
    """A different stem for each image, even where case does not count."""
    stems: dict[Path, str] = {}
    # These would pass for lists of classes or of images.
    taken = dict.fromkeys(["classes", "labels", "names", "obj", "class_names", *SPLITS], 1)
    for path in dict.fromkeys(sample.path for part in parts.values() for sample in part):
        stem = re.sub(r"[\x00-\x1f\\]", "_", path.stem).strip()
        if for_darknet:  # it finds a label file by replacing each of these, wherever in the path they stand
            stem = stem.replace(".", "_").replace("raw", "Raw").replace("JPEGImages", "pictures")
        name = stem
        while name.casefold() in taken:
            taken[stem.casefold()] += 1
            name = f"{stem}-{taken[stem.casefold()]}"
        stems[path] = name
        taken[name.casefold()] = 1
    return stems


def _copy(image: Path, without_suffix: Path, for_darknet: bool) -> Path:
    """The file as it is, unless it says where it was taken, or Darknet could not read it. Then just its pixels."""
    suffix = image.suffix.lower().replace("jpeg", "jpg")
    if not (has_location(image) or (for_darknet and not is_plain(image))):
        return shutil.copyfile(image, Path(f"{without_suffix}{suffix}"))
    is_photo = SUFFIXES[suffix] in ("JPEG", "HEIF", "AVIF")
    copy = Path(f"{without_suffix}{'.jpg' if is_photo else '.png'}")
    write_image(copy, read_picture(image), quality=95)
    return copy

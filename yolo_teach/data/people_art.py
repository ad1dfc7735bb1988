"""Read People-Art's layout: a folder for each style, and lists in which 1 or -1 says whether a person is shown.

A picture's style is `sample.path.parent.name`. The style `photo` is never read: those pictures come from VOC, so a
detector trained there has seen some of them.
"""

from pathlib import Path

from ..errors import InputError
from ..files import read_lines
from .dataset import Dataset
from .voc import read_pairs


def people_art_splits(root: Path) -> list[str]:
    return sorted(path.stem.removeprefix("person_") for path in (root / "Annotations").glob("person_*.txt"))


def read_people_art(root: Path, split: str | None) -> Dataset:
    pairs: dict[Path, Path | None] = {}
    for each in [split] if split else people_art_splits(root):
        listing = root / "Annotations" / f"person_{each}.txt"
        for line in read_lines(listing):
            *name, flag = line.rsplit(maxsplit=1)
            if not name or flag not in ("1", "-1"):
                raise InputError(f"{listing}: {line!r} is not a picture's path followed by 1 or -1")
            picture, xml = root / "JPEGImages" / name[0], root / "Annotations" / f"{name[0]}.xml"
            if picture.parent.name != "photo":
                pairs[picture] = xml if flag == "1" or xml.exists() else None

    problems = [
        f"{xml}: no such file, though the list has a person there" for xml in pairs.values() if xml and not xml.exists()
    ]
    return read_pairs([(picture, xml) for picture, xml in pairs.items() if not xml or xml.exists()], split, problems)

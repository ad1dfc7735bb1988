"""Read People-Art's layout: a folder for each style, and lists in which 1 or -1 says whether a person is shown.

An image's style is `sample.path.parent.name`. The style `photo` is never read: those images come from VOC, so a
detector trained there has seen some of them.
"""

from collections.abc import Iterator
from typing import Self

from ...errors import InputError
from ...system.files import read_lines
from .labels import Entry, Labels, Report
from .places import Place
from .voc import read_xml


class PeopleArtLabels(Labels):
    format = "People-Art"
    key = "people-art"
    is_official_layout = True

    @classmethod
    def find(cls, place: Place) -> Self | None:
        lists = sorted((place.root / "Annotations").glob("person_*.txt"))
        if not lists or not (place.root / "JPEGImages").is_dir():
            return None
        labels = cls(place, [*lists, *place.ending(".xml")])
        labels.splits = [path.stem.removeprefix("person_") for path in lists]
        return labels

    def entries(self, split: str | None, report: Report) -> Iterator[Entry]:
        shows_person = {}
        for each in [split] if split else self.splits:
            listing = self.place.root / "Annotations" / f"person_{each}.txt"
            for line in read_lines(listing):
                *name, flag = line.rsplit(maxsplit=1)
                if not name or flag not in ("1", "-1"):
                    raise InputError(f"{listing}: {line!r} is not an image's path followed by 1 or -1")
                shows_person[name[0]] = flag == "1"

        for path, person in shows_person.items():
            image = self.place.root / "JPEGImages" / path
            xml = self.place.root / "Annotations" / f"{path}.xml"
            if image.parent.name == "photo":
                continue
            if xml.exists():
                yield from filter(None, [read_xml(image, xml, report)])
            elif person:
                report.left_out.append(f"{xml}: no such file, though the list has a person there")
            else:
                yield Entry(image, str(image), None, [])

"""PASCAL VOC's labels: an XML file for each image, in the official layout or in any folders."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import accumulate, chain, islice, repeat
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from ..boxes import Size, Truth
from ..system.files import read_lines, write_text
from .images import write_image
from .labels import Entry, Labelled, Labels, Report, to_name, to_number
from .places import Place, stem_of

MAX_XML_BYTES = 10_000_000
KNOWN = ("name", "bndbox", "difficult")
# fmt: off
VOC_CLASSES = (
    "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable", "dog",
    "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor",
)
# fmt: on


class VocLabels(Labels):
    """Images and labels are paired by file stem: the <filename> inside an XML file is too often stale."""

    format = "VOC XML"

    def __init__(self, place: Place, root: Path) -> None:
        self.place = place
        self.paired, self.unpaired = place.pair(place.ending(".xml"))
        # VOC also keeps lists for each class, like cat_train.
        lists = {path.stem: path for path in (root / "ImageSets" / "Main").glob("[!.]*.txt")}
        self.lists = {
            name: path for name, path in lists.items() if "_" not in name or name.rpartition("_")[2] not in lists
        }
        self.splits = sorted(self.lists or {split for path in place.images if (split := place.split_of(path))})

    @classmethod
    def find(cls, place: Place) -> "VocLabels | None":
        labels = cls(place, place.root) if place.ending(".xml") and not place.only else None
        return labels if labels and any(labels.paired.values()) else None

    def images(self, split: str) -> list[Path]:
        return [image for image, _ in self._pairs(split, Report())]

    def entries(self, split: str | None, report: Report) -> Iterator[Entry]:
        for image, xml in self._pairs(split, report):
            yield from read_xml(image, xml, report)

    def _pairs(self, split: str | None, report: Report) -> list[tuple[Path, Path]]:
        groups = [(stem_of(image.name), [image], xmls) for image, xmls in self.paired.items()]
        unclear = {image for images in self.unpaired.values() for image in images}
        groups = [group for group in groups if group[1][0] not in unclear]
        groups += [(stem_of(xml.stem), images, [xml]) for xml, images in self.unpaired.items()]
        if split in self.lists:
            stems = {stem: k for k, stem in enumerate(dict.fromkeys(map(stem_of, read_lines(self.lists[split]))))}
            groups += [(stem, [], []) for stem in stems.keys() - {group[0] for group in groups}]
            groups = sorted((group for group in groups if group[0] in stems), key=lambda group: stems[group[0]])
        else:
            groups = [
                group for group in sorted(groups) if split in (None, self.place.split_of((group[1] or group[2])[0]))
            ]

        for stem, images, xmls in groups:
            if not len(images) == len(xmls) == 1:
                source, count = (
                    [*xmls, *images, self.lists.get(split or "")][0],
                    f"{len(images)} images and {len(xmls)}",
                )
                report.left_out.append(f"{source}: {count} XML files are named {stem}, instead of one each")
        return [(images[0], xmls[0]) for _, images, xmls in groups if len(images) == len(xmls) == 1]


def read_xml(image: Path, path: Path, report: Report) -> list[Entry]:
    """The image's entry, or none if the file is refused."""
    source = name = str(path)
    try:
        if path.stat().st_size > MAX_XML_BYTES:
            raise ValueError(f"larger than the limit of {MAX_XML_BYTES // 10**6} MB for one image's labels")
        if b"<!ENTITY" in (content := path.read_bytes()).replace(b"\0", b""):
            raise ValueError("it defines entities, which can grow without limit")
        root = ElementTree.fromstring(content.removeprefix(b"\xef\xbb\xbf").lstrip())
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        width, height = (round(_number(root.find("size"), side, default="0")) for side in ("width", "height"))
        # ElementTree keeps no line numbers, so the tags are counted.
        lines = accumulate((part.count(b"\n") for part in re.split(rb"<object[\s>]", content)), initial=1)
        objects = []
        for element, line in zip(root.findall("object"), chain(islice(lines, 1, None), repeat(1)), strict=False):
            source = f"{name}, line {line}"
            objects.append(_labelled(element, source))
            report.unread.update(each.tag for each in element if each.tag not in KNOWN and _says_something(each))
        return [Entry(image, name, (width, height) if width and height else None, objects)]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        report.refuse(f"{source}: not a usable VOC label file: {error}")
        return []


def _says_something(element: ElementTree.Element) -> bool:
    return len(element) > 0 or (element.text or "").strip() not in ("", "0", "Unspecified")


def _labelled(element: ElementTree.Element, source: str) -> Labelled:
    if not (name := to_name(element.findtext("name", ""))):
        raise ValueError("an <object> has no <name>")
    corners = element.find("bndbox")
    xmin, ymin, xmax, ymax = (_number(corners, field) for field in ("xmin", "ymin", "xmax", "ymax"))
    # VOC counts pixels from 1 and includes both ends: pixels 1 to 10 cover the stretch from 0 to 10.
    # Equal ends are a click with no drag in a labelling tool, and keep their zero area.
    box = [xmin - (xmax > xmin), ymin - (ymax > ymin), xmax, ymax]
    flag = {"true": 1, "false": 0}.get(element.findtext("difficult", "").strip().lower())
    return Labelled(name, box, bool(_number(element, "difficult", default="0") if flag is None else flag), source)


def _number(element: ElementTree.Element | None, field: str, default: str = "") -> float:
    return to_number(("" if element is None else element.findtext(field, "").strip()) or default, f"<{field}>")


def xml_text(size: Size, truth: Truth, classes: Sequence[str], filename: str) -> str:
    """The label file that `read_xml` reads as this truth. A side of a pixel or less grows a little."""
    objects = ""
    for (x1, y1, x2, y2), label, difficult in truth.rows():
        corners = {"xmin": min(x1 + 1, x2 - 0.01), "ymin": min(y1 + 1, y2 - 0.01), "xmax": x2, "ymax": y2}
        box = "".join(f"<{tag}>{round(value, 3):.9g}</{tag}>" for tag, value in corners.items())
        about = f"<name>{escape(classes[label])}</name><difficult>{difficult:d}</difficult>"
        objects += f"  <object>{about}<bndbox>{box}</bndbox></object>\n"
    sides = f"<width>{size[0]}</width><height>{size[1]}</height><depth>3</depth>"
    return f"<annotation>\n  <filename>{escape(filename)}</filename>\n  <size>{sides}</size>\n{objects}</annotation>\n"


def write_voc(
    root: Path,
    split: str,
    images: Iterable[tuple[str, Image.Image, Truth]],
    classes: Sequence[str],
    quality: int = 95,
) -> None:
    """Add a split to a folder in VOC's layout. Each image comes with its file stem and its truth."""
    for name in ("JPEGImages", "Annotations", "ImageSets/Main"):
        (root / name).mkdir(parents=True, exist_ok=True)
    stems = []
    for stem, image, truth in images:
        write_image(root / "JPEGImages" / f"{stem}.jpg", image, quality, optimize=True)
        write_text(root / "Annotations" / f"{stem}.xml", xml_text(image.size, truth, classes, f"{stem}.jpg"))
        stems.append(stem)
    write_text(root / "ImageSets" / "Main" / f"{split}.txt", "\n".join(stems))

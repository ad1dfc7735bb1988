"""PASCAL VOC's labels: an XML file for each image, in the official layout or in any folders."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

from PIL import Image

from ...boxes import Size, Truth
from ...errors import InputError
from ...system.files import read_lines, write_text
from ..images import write_image
from .file_per_image import FilePerImage
from .labels import Entry, Labelled, Parts, Report, to_name, to_number, to_size
from .pairing import named, pair
from .places import SPLITS, Place, stem_and_suffix
from .xml_files import XML_ERRORS, parse_xml, starts_with_tag

MAX_MEGABYTES = 10
KNOWN = ("name", "bndbox", "difficult")


class VocLabels(FilePerImage):
    """Images and labels are paired by file stem: the <filename> inside an XML file is too often stale."""

    format = "VOC XML"
    key = "voc"
    writes = True
    lists_classes = False

    @classmethod
    def find(cls, place: Place) -> Self | None:
        files = [] if place.only else place.ending(".xml")
        if len(files) < 100:  # CVAT's one file for many images is XML too
            files = [path for path in files if not starts_with_tag(path, "annotations")]
        if not files:
            return None
        listed, missing = _listed(place)
        labels = cls(place, files, listed)
        labels.missing = missing
        labels.is_official_layout = is_official_layout(place.root)
        labels.all_images = sorted(place.images, key=lambda image: stem_and_suffix(image.name)[0])
        if not listed:
            labels.members = {
                split: [image for image in labels.all_images if place.split_of(image) == split]
                for split in labels.splits
            }
        return labels if labels.label_file or labels.pairs.contested else None

    def read_file(self, image: Path, path: Path, report: Report) -> Entry | None:
        return read_xml(image, path, report)

    @classmethod
    def image_folder(cls, split: str) -> Path:
        return Path("JPEGImages")

    @classmethod
    def write(cls, root: Path, parts: Parts) -> None:
        for split, part in parts.items():
            for sample in part:
                text = xml_text(sample.size, sample.truth, part.classes, sample.path.name)
                write_text(root / "Annotations" / f"{sample.path.stem}.xml", text)
            if split:
                write_text(root / f"ImageSets/Main/{split}.txt", "".join(f"{each.path.stem}\n" for each in part))


def is_official_layout(folder: Path) -> bool:
    return (folder / "JPEGImages").is_dir() and (folder / "Annotations").is_dir()


def official_place(path: Path) -> Place | None:
    """The data set in VOC's own layout that is in this folder or just below, without its segmentation masks."""
    for pattern in ("JPEGImages", "[!.]*/JPEGImages", "VOCdevkit/*/JPEGImages"):
        roots = [each.parent for each in sorted(path.glob(pattern)) if is_official_layout(each.parent)]
        if len(roots) > 1 and all(root.name.lower() in SPLITS for root in roots):
            return None  # a folder for each split
        if len(roots) > 1:
            raise InputError(f"{path} holds several data sets; name one of: {', '.join(map(str, roots))}")
        if roots:
            return Place(roots[0], without=("SegmentationClass", "SegmentationObject", "ImageSets"))
    return None


def _listed(place: Place) -> tuple[dict[str, list[Path]], list[tuple[str, str]]]:
    """The images of each list in ImageSets/Main, and the lines that name none."""
    lists = {path.stem: path for path in (place.root / "ImageSets" / "Main").glob("[!.]*.txt")}
    # VOC also keeps lists for each class, like cat_train.
    lists = {name: path for name, path in lists.items() if name.rpartition("_")[2] not in lists or "_" not in name}
    if list(lists) == ["default"]:  # CVAT's name for no split
        return {}, []
    listed = {}
    missing = []
    for name, path in lists.items():
        split = SPLITS.get(name.lower(), name)
        if split in listed:
            raise InputError(f"{path.parent} has two lists for the split {split}; keep one")
        wanted = [named(place, place.root / path.name, line) for line in read_lines(path)]
        pairs = pair(place, wanted)
        listed[split] = list(dict.fromkeys(pairs.images[each] for each in wanted if each in pairs.images))
        has_xml = {xml.stem for xml in place.ending(".xml")}  # such a file is reported itself
        missing += [(split, f"{path}: {why}") for each, why in pairs.problems.items() if each.stem not in has_xml]
    return listed, missing


def read_xml(image: Path, path: Path, report: Report) -> Entry | None:
    source = str(path)
    try:
        root = parse_xml(path, MAX_MEGABYTES)
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        size = to_size(root.findtext("size/width", "").strip(), root.findtext("size/height", "").strip())
        lines = _lines_of_objects(path)
        objects = []
        for number, element in enumerate(root.findall("object")):
            source = f"{path}, line {lines[number] if number < len(lines) else 1}"
            if not "".join(element.itertext()).strip():
                report.left_out.append(f"{source}: this <object> is empty")
                continue
            objects.append(_labelled(element, source))
            report.unread.update(each.tag for each in element if each.tag not in KNOWN and _says_something(each))
        return Entry(image, str(path), size, objects)
    except XML_ERRORS as error:
        report.refuse(f"{source}: not a usable VOC label file: {error}")
        return None


def _lines_of_objects(path: Path) -> list[int]:
    """ElementTree keeps no line numbers, so the tags are counted."""
    before_each = re.split(rb"<object(?=[\s>/])", path.read_bytes())[:-1]
    return [1 + newlines for newlines in accumulate(part.count(b"\n") for part in before_each)]


def _says_something(element: ElementTree.Element) -> bool:
    return len(element) > 0 or (element.text or "").strip() not in ("", "0", "Unspecified")


def _labelled(element: ElementTree.Element, source: str) -> Labelled:
    name = to_name(element.findtext("name", ""))
    if not name:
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
    """The label file that `read_xml` reads as this ground truth. A side of a pixel or less grows a little."""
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
    """Add a split to a folder in VOC's layout. Each image comes with its file stem and its ground truth."""
    for name in ("JPEGImages", "Annotations", "ImageSets/Main"):
        (root / name).mkdir(parents=True, exist_ok=True)
    stems = []
    for stem, image, truth in images:
        write_image(root / "JPEGImages" / f"{stem}.jpg", image, quality, optimize=True)
        write_text(root / "Annotations" / f"{stem}.xml", xml_text(image.size, truth, classes, f"{stem}.jpg"))
        stems.append(stem)
    write_text(root / "ImageSets" / "Main" / f"{split}.txt", "\n".join(stems))

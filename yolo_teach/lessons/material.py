"""The images and data that the lessons work on. With $YOLO_TEACH_QUICK set, as in the tests, all of it is small."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ..boxes import Truth
from ..data.check import check_dataset
from ..data.dataset import Dataset
from ..data.download import BY_HAND, SOURCES, download, is_whole
from ..data.images import PHOTOS, photo, read_picture
from ..data.locations import data_home
from ..data.reading import read_dataset
from ..data.shapes import Shapes
from ..data.toys import write_faces, write_traffic
from ..data.voc import VOC_CLASSES
from ..errors import InputError
from ..evaluation import Results, run_on
from ..inference.detector import Detector
from ..system.files import lock_for

QUICK_IMAGES = 24
TOYS = {"toy-faces": (write_faces, 500), "toy-traffic": (write_traffic, 1000)}


def budget(amount: int) -> int:
    """So many epochs or steps; in a quick run, at most two."""
    return min(amount, 2) if _quick() else amount


def is_on(switch: bool, name: str = "REAL_DATA") -> bool:
    """The switch's value. If it is off, this says so."""
    switch = switch and not os.environ.get("YOLO_TEACH_MARKING")  # grading downloads no data set
    if not switch:
        print(f"What needs {name} is switched off. To add it, set {name} = True and run the cells again from there.")
    return switch


def get_photos() -> Dataset:
    """Four bundled photos with large objects, model-labelled."""
    photos = _photos()
    return replace(photos, samples=tuple(sample for sample in photos if sample.path.stem != "kite"))


def _photos() -> Dataset:
    return read_dataset(PHOTOS["dog"].with_name("labels.csv")).with_classes(VOC_CLASSES)


def labelled_photo(name: str) -> tuple[Image.Image, Truth]:
    """A bundled photo and its model-labelled objects, numbered as VOC's classes."""
    return photo(name), {sample.path.stem: sample.truth for sample in _photos()}[name]


def get_art() -> dict[str, Image.Image]:
    """Eight works of art, by their artists' names, the oldest first."""
    artists = ("Leonardo", "Bruegel", "Arcimboldo", "Hokusai", "Van Gogh", "Renoir", "Cassatt", "Kandinsky")
    folder = Path(__file__).with_name("art")
    return {name: read_picture(folder / f"{name.lower().replace(' ', '-')}.jpg") for name in artists}


def get_data(name: str, split: str | None, style: str | None = None) -> Dataset:
    """A split of a named data set, which is downloaded first if it is not there. People-Art has styles."""
    for source in (SOURCES[each] for each in name.split("+") if each in SOURCES):
        if not is_whole(source, data_home()):
            print(source.terms)
            download(source, data_home())
    if _quick() and name == "shapes":
        return get_shapes(Shapes(), QUICK_IMAGES, seed=int(split != "train"))
    dataset = read_dataset(name, split)
    samples = [sample for sample in dataset if style in (None, sample.path.parent.name)]
    if _quick():
        samples = [sample for sample in samples if (~sample.truth.difficult).any()]
        samples = samples[:: max(1, len(samples) // QUICK_IMAGES)]
    return replace(dataset, samples=tuple(samples))


def get_shapes(shapes: Shapes, count: int, seed: int = 1) -> Dataset:
    """Generated images of that kind, none of which our weights trained on."""
    count = min(count, QUICK_IMAGES) if _quick() else count
    words = (shapes.style, shapes.pixels, *shapes.size, *shapes.count, shapes.overlap, count, seed)
    folder = data_home() / "lesson-shapes" / "-".join(map(str, words))
    with lock_for(folder):
        if not folder.exists():
            shapes.write(folder, train=0, val=count, seed=seed)
    return replace(read_dataset(folder, "val"), split=None)


def get_folder(name: str) -> Path:
    """A whole data set on disk: toy-faces or toy-traffic, which are drawn once; or face-mask or vehicles."""
    if name in TOYS:
        write, count = TOYS[name][0], 2 * QUICK_IMAGES if _quick() else TOYS[name][1]
        folder = data_home() / "lesson-shapes" / f"{name}-{count}"
        with lock_for(folder):
            if not folder.exists():
                write(folder, count)
        return folder
    if not (data_home() / name).is_dir():
        raise InputError(f"{BY_HAND[name]}, and unpack it as {data_home() / name}")
    return data_home() / name


def get_parts(folder: str | Path, shares: Sequence[float], renames: Mapping[str, str] | None = None) -> list[Dataset]:
    """Train, val and test, as `data convert --split` makes them with seed 0."""
    parts = check_dataset(folder).dataset.renamed(renames or {}).split_randomly(shares)
    return [replace(part, samples=part.samples[: QUICK_IMAGES if _quick() else None]) for part in parts.values()]


def get_results(detector: Detector, dataset: Dataset) -> Results:
    """The detector's output for every image. It is computed once, and shared by all the lessons."""
    return run_on(detector, dataset, keep_in=data_home() / "outputs")


def _quick() -> bool:
    return bool(os.environ.get("YOLO_TEACH_QUICK"))

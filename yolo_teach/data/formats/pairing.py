"""Which image a label belongs to: the one that it names, or lies beside. Nothing else is ever paired.

Paths in label files are often stale, and many folders may repeat the same file names. So a label and an image must
have the same stem, and agree on every folder name that labels and images both use. A label in day2/labels then finds
no image in day1/images, while one in boxes/ still finds its image in photos/.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from .places import KINDS, Place, is_split, plain, split_in, stem_and_suffix

MAX_COMPARED = 20  # so many images of one name are unclear, however they differ


class Wanted(NamedTuple):
    """An image, as a label file asks for it."""

    label_file: Path
    stem: str
    suffix: str
    folders: tuple[str, ...]
    split: str | None
    is_named: bool  # by a path inside the label file; otherwise by that file's own name


class Pairs(NamedTuple):
    images: dict[Wanted, Path]
    problems: dict[Wanted, str]  # why each of the others got none
    contested: set[Path]  # images whose labels are unclear


def beside(place: Place, label_file: Path) -> Wanted:
    """The image of a file that labels just one."""
    stem, suffix = stem_and_suffix(label_file.stem)
    return Wanted(label_file, stem, suffix, place.folder_names(label_file), place.split_of(label_file), False)


def named(place: Place, label_file: Path, name: str, split: str | None = None) -> Wanted:
    """An image that a file names. `split` is that of the file, if images lie in such folders too."""
    written = PureWindowsPath(name)  # which reads both kinds of slash
    stem, suffix = stem_and_suffix(written.name)
    parts = written.parts[bool(written.anchor) : -1]
    folders = [plain(part) for part in parts if part != ".." and plain(part) not in KINDS]
    innermost = next((part for part in reversed(parts) if is_split(part)), None)
    split = split_in(innermost) if innermost and split_in(innermost) in place.image_splits else split
    folders = [each for each in folders if not (is_split(each) and split_in(each) in place.image_splits)]
    own_folders = place.folder_names(label_file)
    return Wanted(label_file, stem, suffix, (*own_folders, *folders), split or place.split_of(label_file), True)


def pair(place: Place, wanted: Iterable[Wanted]) -> Pairs:
    wanted = list(dict.fromkeys(wanted))
    pairs = Pairs({}, {}, set())
    search = _searcher(place, wanted)
    found = {each: search(each) for each in wanted}

    # Once some of a folder's label files lie beside their images, the rest of them look no further.
    settled = {each.label_file.parent for each, images in found.items() if _lies_beside(place, each, images)}
    claims = defaultdict(list)
    for each, images in found.items():
        if len(images) == 1 and not each.is_named and each.label_file.parent in settled:
            images = images if _lies_beside(place, each, images) else []
        if len(images) == 1:
            claims[images[0], each.label_file if each.is_named else None].append(each)
        elif images:
            pairs.problems[each] = f"it fits {len(images)} images, such as {images[0]} and {images[1]}; rename them"
            if images[0] not in pairs.contested:
                pairs.contested.update(images)
        else:
            pairs.problems[each] = f"its image, {each.stem}{each.suffix}, is not there"

    for (image, _), claimants in claims.items():
        best = _best(claimants, lambda each, image=image: _fit(place, each, image))
        if len(best) == 1:
            pairs.images[best[0]] = image
        else:
            pairs.contested.add(image)
        for each in claimants:
            if each not in pairs.images:
                other = best[-1] if each is best[0] else best[0]
                pairs.problems[each] = f"{image} is also claimed by {_described(other)}; keep one of the two"
    return pairs


def _searcher(place: Place, wanted: list[Wanted]) -> Callable[[Wanted], list[Path]]:
    """A function that gives the images that fit best. It looks them up, so the time grows only with their number."""
    of_labels = {name for each in wanted for name in each.folders}
    of_images = {name for image in place.images for name in place.folder_names(image)}
    shared = of_labels & of_images

    def telling(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name in shared)

    index = defaultdict(list)
    for image in place.images:
        stem, _ = stem_and_suffix(image.name)
        index[plain(stem), telling(place.folder_names(image))].append(image)

    @cache
    def look_up(stem: str, folders: tuple[str, ...], split: str | None) -> list[Path]:
        return [image for image in index[stem, folders] if split is None or place.split_of(image) in (split, None)]

    def search(each: Wanted) -> list[Path]:
        folders = telling(each.folders)
        starts = range(len(folders)) if each.is_named and folders else [0]  # a named path may begin on another computer
        tails = (look_up(plain(each.stem), folders[start:], each.split) for start in starts)
        images = next(filter(None, tails), [])
        if len(images) > MAX_COMPARED:
            return images
        return _best(images, lambda image: _fit(place, each, image))

    return search


def _fit(place: Place, wanted: Wanted, image: Path) -> tuple[bool, ...]:
    stem, suffix = stem_and_suffix(image.name)
    same_folders = place.folder_names(image) == wanted.folders
    return stem == wanted.stem, place.split_of(image) == wanted.split, suffix == wanted.suffix, same_folders


def _best[T](items: list[T], fit: Callable[..., tuple[bool, ...]]) -> list[T]:
    if len(items) < 2:
        return items
    best = max(map(fit, items))
    return [item for item in items if fit(item) == best]


def _lies_beside(place: Place, wanted: Wanted, images: list[Path]) -> bool:
    return len(images) == 1 and place.folder_names(images[0]) == wanted.folders


def _described(wanted: Wanted) -> str:
    return "/".join([*wanted.folders, wanted.stem + wanted.suffix]) if wanted.is_named else str(wanted.label_file)

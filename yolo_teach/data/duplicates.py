"""Find images that appear twice: equal files, and the same image saved again or at another size."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..boxes import Size
from .images import thumbnail

SIDE = 16  # of the thumbnails that find likely pairs
TOLERANCE = 6  # levels by which those of two copies may differ anywhere
MIN_CONTRAST = 15  # thumbnails that are nearly flat say too little to be compared
NEIGHBOURS = 100
# A fixed camera's photos have the same thumbnails, so a likely pair is compared again, in detail.
DETAIL_SIDE = 192
DETAIL_TOLERANCE = 30


class Signature(NamedTuple):
    path: Path
    size: Size
    digest: bytes
    grey: np.ndarray  # [SIDE · SIDE]


def signature(path: Path) -> Signature:
    """This decodes the image, and so finds damage that its header does not show."""
    small, size = thumbnail(path, SIDE, "L")
    return Signature(path, size, hashlib.sha256(path.read_bytes()).digest(), np.asarray(small).ravel())


def find_duplicates(signatures: Sequence[Signature]) -> list[list[int]]:
    """Groups of two or more, as places in the list."""
    first: dict[bytes, int] = {}
    leader = [first.setdefault(each.digest, number) for number, each in enumerate(signatures)]

    def top(number: int) -> int:
        while leader[number] != number:
            number = leader[number]
        return number

    @lru_cache(2 * NEIGHBOURS)
    def detail(number: int, side: int) -> np.ndarray:
        return np.asarray(thumbnail(signatures[number].path, side, "RGB")[0], np.int16)

    for a, b in _likely_pairs(signatures, list(first.values())):
        side = max(SIDE, min(DETAIL_SIDE, min(*signatures[a].size, *signatures[b].size) // 3))
        if top(a) != top(b) and abs(detail(a, side) - detail(b, side)).max() <= DETAIL_TOLERANCE:
            older, newer = sorted([top(a), top(b)])
            leader[newer] = older

    groups = defaultdict(list)
    for number in range(len(signatures)):
        groups[top(number)].append(number)
    return [group for group in groups.values() if len(group) > 1]


def _likely_pairs(signatures: Sequence[Signature], numbers: list[int]) -> Iterator[tuple[int, int]]:
    """Copies are about equally bright, so in that order each image need meet only its neighbours."""
    numbers = [number for number in numbers if signatures[number].grey.std() > MIN_CONTRAST]
    numbers.sort(key=lambda number: int(signatures[number].grey.sum()))
    greys = np.array([signatures[number].grey for number in numbers], np.int16)
    for place, number in enumerate(numbers):
        differences = abs(greys[place + 1 : place + NEIGHBOURS] - greys[place]).max(axis=1)
        for offset in np.flatnonzero(differences <= TOLERANCE):
            yield number, numbers[place + 1 + offset]

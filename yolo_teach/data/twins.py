"""Find images that appear twice, and split a data set so that they stay together."""

import hashlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..boxes import Size
from ..errors import InputError
from .dataset import Dataset
from .images import thumbnail

SIDE = 16
TOLERANCE = 6  # grey levels by which the thumbnails of two copies may differ anywhere
MIN_CONTRAST = 15  # thumbnails that are nearly flat say too little to be compared
NEIGHBOURS = 100


class Glance(NamedTuple):
    size: Size
    digest: bytes
    grey: np.ndarray  # [SIDE · SIDE]


def glance(path: Path) -> Glance:
    """This decodes the image, and so finds damage that its header does not show."""
    small, size = thumbnail(path, SIDE)
    return Glance(size, hashlib.sha256(path.read_bytes()).digest(), np.asarray(small).ravel())


def find_twins(glances: Sequence[Glance]) -> list[list[int]]:
    """Groups of two or more: equal files, and the same image saved again or at another size."""
    first: dict[bytes, int] = {}
    leader = [first.setdefault(each.digest, number) for number, each in enumerate(glances)]

    def top(number: int) -> int:
        while leader[number] != number:
            number = leader[number]
        return number

    # Copies are about equally bright, so in that order each image need meet only its neighbours.
    numbers = np.array(list(first.values()), int)
    greys = np.array([glances[number].grey for number in numbers], np.int16).reshape(-1, SIDE * SIDE)
    order = np.array([k for k in greys.sum(axis=1).argsort() if greys[k].std() > MIN_CONTRAST], int)
    numbers, greys = numbers[order], greys[order]
    for step in range(1, min(NEIGHBOURS, len(numbers))):
        near = np.flatnonzero(abs(greys[step:, ::37] - greys[:-step, ::37]).max(axis=1) <= TOLERANCE)
        for k in near[abs(greys[near + step] - greys[near]).max(axis=1) <= TOLERANCE]:
            older, newer = sorted([top(numbers[k]), top(numbers[k + step])])
            leader[newer] = int(older)

    groups = defaultdict(list)
    for number in range(len(glances)):
        groups[top(number)].append(number)
    return [group for group in groups.values() if len(group) > 1]


def split_dataset(dataset: Dataset, shares: Sequence[float] = (80, 10, 10), seed: int = 0) -> dict[str, Dataset]:
    """Random parts train, val and perhaps test. They depend on the seed and the file names, not on the computer."""
    if len(shares) not in (2, 3) or min(shares) < 0 or not (abs(sum(shares) - 100) < 1 or abs(sum(shares) - 1) < 0.01):
        raise InputError(f"a split is two or three shares that add up to 100, such as 80 10 10; not {list(shares)}")
    twins = find_twins([glance(sample.path) for sample in dataset])
    paired = {number for group in twins for number in group}
    groups = [*twins, *([number] for number in range(len(dataset)) if number not in paired)]
    groups.sort(
        key=lambda group: hashlib.sha256(ascii([seed, min(dataset[k].path.stem for k in group)]).encode()).digest()
    )

    ends = [round(len(dataset) * total / sum(shares)) for total in accumulate(shares)]
    parts: list[list[int]] = [[] for _ in shares]
    for group in groups:
        parts[bisect(ends, sum(map(len, parts)))] += group
    return {
        name: replace(dataset, samples=tuple(dataset[number] for number in sorted(part)), split=name)
        for name, part in zip(("train", "val", "test"), parts, strict=False)
        if part
    }

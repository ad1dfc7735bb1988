"""The one splitter: random parts of a list of images, with duplicates kept together."""

import hashlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from ..errors import InputError
from .duplicates import find_duplicates, signature


def split_images(paths: Sequence[Path], weights: Sequence[float], seed: int) -> list[list[int]]:
    """Places in the list, for each part. They depend on the seed and the file names, and not on the computer."""

    def luck(group: list[int]) -> bytes:
        name = min(paths[number].stem for number in group)
        return hashlib.sha256(ascii([seed, name]).encode()).digest()

    ends = [round(len(paths) * total / sum(weights)) for total in accumulate(weights)]
    parts: list[list[int]] = [[] for _ in weights]
    dealt = 0
    for group in sorted(_groups(paths), key=luck):
        parts[bisect(ends, dealt)] += group
        dealt += len(group)
    return [sorted(part) for part in parts]


def _groups(paths: Sequence[Path]) -> list[list[int]]:
    """Each image with its duplicates."""
    places = defaultdict(list)
    for number, path in enumerate(paths):
        places[path].append(number)
    signatures = []
    for path in places:
        with suppress(InputError):  # a damaged image is reported where it is used
            signatures.append(signature(path))
    duplicates = [
        [number for member in group for number in places.pop(signatures[member].path)]
        for group in find_duplicates(signatures)
    ]
    return [*duplicates, *places.values()]

"""A font for a user's text. DejaVu Sans has no Chinese, Japanese or Korean, so those take one of the computer's."""

import logging
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from PIL import ImageFont

log = logging.getLogger(__name__)
DEFAULT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


@lru_cache(4096)
def legible(text: str) -> tuple[str, Path]:
    """One line of text, and a font that has its characters. If none has, those are spelled as code points."""
    text = " ".join(text.splitlines())[:80]
    if text.isascii() or set(text) <= _characters(DEFAULT):
        return text, DEFAULT
    for path in _installed():
        if set(text) <= _characters(path):
            return text, path
    _warn_once()
    return "".join(each if each in _characters(DEFAULT) else f"[U+{ord(each):04X}]" for each in text), DEFAULT


@cache
def sized(font: Path, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, max(size, 9))


@cache
def _installed() -> list[Path]:
    """The computer's fonts, the largest first: they are the likeliest to have a rare character."""
    from matplotlib.font_manager import findSystemFonts

    paths = [path for path in map(Path, findSystemFonts()) if path.is_file() and "lastresort" not in path.name.lower()]
    return sorted(paths, key=lambda path: ("emoji" in path.name.lower(), -path.stat().st_size))


@lru_cache(16)
def _characters(font: Path) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):  # damaged, or only of bitmaps
        sized(font, 17)
        return frozenset(map(chr, FT2Font(str(font)).get_charmap()))
    return frozenset()


@cache
def _warn_once() -> None:
    log.warning("No font here has some characters of a name, so they are drawn as numbers. Install Noto Sans for them.")

"""What the tabs share: settings for components and events, and the way that problems are shown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ..errors import InputError

MAX_PHOTO_MB, MAX_CLIP_MB, MAX_MODEL_MB = 50, 500, 1200
QUICK = "Use voc-fast in place of voc"
IMAGE: dict[str, Any] = {"interactive": False, "container": False, "buttons": [], "format": "jpeg"}
EVENT: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "always_last"}
REDRAW: dict[str, Any] = {**EVENT, "queue": False}  # quick, and so not kept waiting behind anyone's network


class Problem:
    """The message, as HTML, of whatever the user can fix that happens inside a `with problems()` block."""

    html = ""


@contextmanager
def problems(*paths: str | Path | None) -> Iterator[Problem]:
    """These files are named without their folders, which are ours and not the user's."""
    problem = Problem()
    try:
        yield problem
    except (InputError, OSError) as error:
        message = str(error)
        for path in filter(None, paths):
            message = re.sub(re.escape(str(Path(path).parent)) + r"[/\\]", "", message)
        problem.html = f"<p role='alert' class='problem'>{escape(message)}</p>"


def within(path: str, megabytes: int) -> Path:
    if Path(path).stat().st_size > megabytes * 10**6:
        raise InputError(f"{path}: larger than the limit of {megabytes} MB")
    return Path(path)


def clicked_point(click: gr.SelectData, size: tuple[int, int]) -> tuple[float, float]:
    """A click comes as [x, y] in the pixels of the drawing."""
    x, y = (min(max(value / side, 0), 1) for value, side in zip(click.index, size, strict=True))
    return x, y

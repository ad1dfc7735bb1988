"""Fetch a clip from YouTube, and from nowhere else."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from ..errors import InputError
from ..system.files import atomically
from .clip import ffmpeg, source

SKYFALL = "https://www.youtube.com/watch?v=tHRLX8jRjq8"  # in copyright: for the learner to fetch, never to ship
SKYFALL_SECONDS = 30
MAX_SECONDS = 30 * 60
HOSTS = ("youtube.com", "www.youtube.com", "m.youtube.com")


def video_id(address: str) -> str:
    """Only this is kept of an address, so nothing else in it can steer the request."""
    address = address.strip()
    found = ""
    try:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        if parts.scheme in ("http", "https") and parts.netloc.lower() == "youtu.be":
            found = parts.path.strip("/")
        elif parts.scheme in ("http", "https") and parts.netloc.lower() in HOSTS:
            found = parse_qs(parts.query).get("v", [re.sub("^/(shorts|embed|live)/", "", parts.path)])[0]
    except ValueError:
        pass
    if not re.fullmatch("[A-Za-z0-9_-]{11}", found):
        raise InputError("that is not the address of a YouTube video, such as https://www.youtube.com/watch?v=…")
    return found


def fetch_clip(
    address: str, folder: Path, seconds: float | None = None, on_progress: Callable[[float], None] | None = None
) -> Path:
    """The video at up to 720p as an MP4 file in `folder`, or its first `seconds`. A file that is there is used."""
    import pytubefix

    name = video_id(address)
    path = folder / (f"{name}-{seconds:g}s.mp4" if seconds else f"{name}.mp4")
    if path.exists():
        return path

    def report(stream: Any, chunk: bytes, remaining: int) -> None:
        if on_progress:
            on_progress(1 - remaining / max(1, stream.filesize))

    with tempfile.TemporaryDirectory() as scratch:
        try:
            video = pytubefix.YouTube(f"https://www.youtube.com/watch?v={name}", on_progress_callback=report)
            streams = video.streams
            if not 0 < video.length <= MAX_SECONDS:
                raise InputError(f"that video is live, or longer than the limit of {MAX_SECONDS // 60} minutes")
            small = [each for each in streams.filter(type="video") if min(each.width, each.height) <= 720]
            image = max(small, key=lambda each: (each.height, each.video_codec.startswith("avc")))
            sound = None if image.includes_audio_track else streams.get_audio_only()  # 720p comes without
            files = [
                Path(each.download(scratch, f"{n}.mp4", timeout=30)) for n, each in enumerate([image, sound]) if each
            ]
        except InputError:
            raise
        except Exception as error:  # pytubefix's own errors, the network's, and whatever a change at YouTube causes
            raise InputError(
                f"YouTube did not give the video ({type(error).__name__}). It often refuses cloud computers, "
                "Colab's too. Use a clip from a file instead."
            ) from error
        with atomically(path.absolute()) as partial:
            inputs = [word for file in files for word in source(file)]
            ffmpeg(*inputs, *(["-t", f"{seconds:f}"] if seconds else []), "-c", "copy", f"file:{partial}")
    return path

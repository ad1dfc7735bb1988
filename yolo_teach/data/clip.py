"""Read and write clips, with moviepy and the FFmpeg that it brings.

Frames are read from FFmpeg directly, each with its size. moviepy's own reader turns a phone's clip on its side, and
pads a damaged one with its last frame.
"""

import io
import logging
import math
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from ..boxes import Size
from ..errors import InputError
from ..system.files import atomically

log = logging.getLogger(__name__)
CLIP_SUFFIXES = (
    ".mp4",
    ".mov",
    ".m4v",
    ".webm",
    ".mkv",
    ".avi",
    ".mpg",
    ".mpeg",
    ".ts",
    ".mts",
    ".wmv",
    ".3gp",
    ".ogv",
)
STREET = Path(__file__).parents[1] / "photos" / "street.mp4"
MAX_SIDE, MAX_FPS, LONGEST = 8192, 60, 1280  # frames are scaled down to LONGEST pixels, if they have more
# Only real containers: a playlist could make FFmpeg open other files, or the network.
SAFE = ["-protocol_whitelist", "file", "-format_whitelist", "mov,matroska,avi,mpeg,mpegts,asf,ogg"]


@dataclass(frozen=True)
class Clip:
    path: Path
    size: Size  # of an upright frame
    fps: float  # on average: frames are read at this even rate, however they were recorded
    seconds: float | None  # a browser's recording does not say
    has_sound: bool

    def frames(self, start: float = 0, end: float | None = None, fps: float | None = None) -> Generator[Image.Image]:
        """Upright frames of even width and height, as H.264 needs, one at a time."""
        fps = fps or self.fps
        shrink = min(1, LONGEST / max(self.size))
        width, height = (max(2, 2 * round(side * shrink / 2)) for side in self.size)
        # When frames are skipped, take the one on show at each moment. Otherwise let slightly uneven times pass.
        rounding = "up" if fps < 0.99 * self.fps else "near"
        filters = f"fps={fps}:start_time=0:round={rounding}:eof_action=pass,scale={width}:{height}"
        command = _command(*self._input(start, end), "-map", "0:V:0", "-vf", filters, "-pix_fmt", "rgb24")
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen([*command, "-f", "rawvideo", "-"], stdout=subprocess.PIPE, stderr=errors)
            with process:
                assert process.stdout
                try:
                    for done in count():  # noqa: B007
                        pixels = process.stdout.read(3 * width * height)
                        if len(pixels) < 3 * width * height:
                            break
                        yield Image.frombytes("RGB", (width, height), pixels)
                    failed = process.wait()
                finally:
                    process.kill()
            reached = start + done / fps
            complained = errors.seek(0, io.SEEK_END) > 0
        short = self.seconds and reached < min(end or math.inf, self.seconds) - 2 / fps - 0.1
        if failed or (complained and short):
            raise InputError(f"{self.path}: damaged or cut short at {reached:.1f} s; only the part before can be used")
        if done == 0:
            raise InputError(f"{self.path}: has no frame from {start:g} s on")
        if complained:
            log.warning("%s is slightly damaged: some frames may be missing or blurred.", self.path)

    def _input(self, start: float, end: float | None) -> list[str]:
        stretch = [*(["-ss", f"{start:f}"] if start else []), *(["-t", f"{end - start:f}"] if end else [])]
        return [*stretch, *source(self.path)]


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CLIP_SUFFIXES and not path.is_dir()


def open_clip(path: Path) -> Clip:
    """Decode the first frame, which is the one sure way to know the upright size."""
    from moviepy.video.io.ffmpeg_reader import FFmpegInfosParser  # moviepy is slow to import

    if not path.is_file():
        raise InputError(f"{path}: no such file")
    options = ["-v", "info", "-max_pixels", str(MAX_SIDE**2), *source(path), "-map", "0:V:0", "-frames:v", "1"]
    fits = f"scale='min(iw*sar,{MAX_SIDE + 1})':ih"  # with square pixels
    first = subprocess.run(_command(*options, "-vf", fits, "-c:v", "pgm", "-f", "image2pipe", "-"), capture_output=True)
    width, height = map(int, first.stdout.split(maxsplit=3)[1:3]) if first.stdout else (0, 0)
    if max(width, height) > MAX_SIDE:
        raise InputError(f"{path}: its frames are larger than the limit of {MAX_SIDE} pixels a side")
    if not width:
        raise InputError(
            f"{path}: damaged, cut short, over {MAX_SIDE} pixels a side, or not a clip (MP4, MOV, WebM, MKV, AVI, …)"
        )
    # Titles and comments are the file's own text, so only FFmpeg's lines about the input reach the parser.
    lines = first.stderr.decode(errors="replace").partition("\nStream mapping:")[0].splitlines()
    facts = "\n".join(
        line for line in lines if line.startswith(("  Duration:", "  Stream #")) and "attached pic" not in line
    )
    about = FFmpegInfosParser(f"\n{facts}", str(path), check_duration="Duration: N/A" not in facts).parse()
    fps = about.get("video_fps") or 30
    fps = fps if fps <= MAX_FPS else 30  # slow motion, or a recording that states its clock's rate instead
    return Clip(path, (width, height), fps, about.get("duration") or None, about["audio_found"])


@contextmanager
def writing(
    path: Path, fps: float, like: Clip, start: float, end: float | None
) -> Iterator[Callable[[Image.Image], None]]:
    """Gives a function that adds a frame. The file appears whole or not at all, with that stretch of `like`'s sound."""
    from moviepy.video.io.ffmpeg_writer import FFMPEG_VideoWriter

    with atomically(path.absolute()) as partial:
        sound = partial.with_name(f"{partial.name}.m4a")
        writer = None
        if like.has_sound:
            ffmpeg(*like._input(start, end), "-map", "0:a:0", "-af", "aresample=first_pts=0", "-ac", "2", str(sound))

        def add(frame: Image.Image) -> None:
            nonlocal writer
            if writer is None:
                colours = ["-vf", "scale=out_color_matrix=bt709,format=yuv420p", "-colorspace", "bt709"]
                options = [*colours, "-movflags", "+faststart", "-f", "mp4"]
                audio = str(sound) if like.has_sound else None
                writer = FFMPEG_VideoWriter(
                    str(partial), frame.size, fps, audiofile=audio, preset="superfast", ffmpeg_params=options
                )
            writer.write_frame(np.asarray(frame))

        try:
            yield add
        finally:
            if writer:
                writer.proc.communicate()
        if not writer or writer.proc.returncode:
            raise OSError(f"{path} could not be written; is the disk full?")


def source(path: Path) -> list[str]:
    return [*SAFE, "-i", f"file:{path.absolute()}"]


def ffmpeg(*arguments: str) -> None:
    done = subprocess.run(_command(*arguments), capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise InputError(f"FFmpeg could not convert the clip: {done.stderr.strip().splitlines()[-1:]}")


def _command(*arguments: str) -> list[str]:
    from moviepy.config import FFMPEG_BINARY

    return [FFMPEG_BINARY, "-nostdin", "-hide_banner", "-v", "error", *arguments]

"""`detect`: an image or clip that fails gets one line, the others are still done, and the exit status is 1."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from ..data.clip import is_clip
from ..data.images import SUFFIXES, find_images, read_picture, write_image
from ..errors import InputError
from ..families.look import THRESHOLD, check_share
from ..inference.detector import Detector
from ..system.files import atomically
from ..system.terminal import complain, given
from .models import load_trained

BOXED = ".boxed.jpg"
MANY = 50  # for fewer images, the export to the fast path takes longer than it saves


def run(options: Namespace) -> int:
    threshold = check_share("the threshold", THRESHOLD if options.threshold is None else options.threshold)
    paths, status = [], 0
    for path in map(Path, options.paths):
        found = [each for each in find_images(path) if not each.name.endswith(BOXED)] if path.is_dir() else [path]
        if not found:
            complain(InputError(f"{path}: no images in this folder"))
            status = 1
        paths += found
    outputs = _outputs(paths, Path(options.out)) if options.out else {}
    clips = sum(map(is_clip, paths))
    for_clips = load_trained(options, "voc-fast") if clips else None
    detector = for_clips if for_clips and (options.model or clips == len(paths)) else load_trained(options)
    detector.fast = clips > 0 or len(paths) >= MANY

    for path in paths:
        try:
            if is_clip(path):
                _clip(for_clips or detector, path, outputs.get(path), threshold, options)
                continue
            detections, image = detector(path, threshold), read_picture(path) if outputs else None
        except InputError as error:
            complain(error)
            status = 1
            continue
        if options.json:
            print(json.dumps({"image": str(path), "detections": detections.to_list()}))
        else:
            print(path, *repr(detections).splitlines(), sep="\n  ")
        if image:
            from ..plots import draw_detections

            with atomically(outputs[path]) as partial:
                write_image(partial, draw_detections(image, detections, longest=max(image.size)))
    return status


def _clip(detector: Detector, path: Path, out: Path | None, threshold: float, options: Namespace) -> None:
    from ..inference.video import detect_clip

    done = detect_clip(
        detector,
        path,
        out,
        threshold=threshold,
        keep_images=False,
        **given(options, "start", "end", "fps", "overlay"),
    )
    for row in done.rows(threshold):
        if options.json:
            print(json.dumps({"image": str(path), **row}))
        else:
            print(
                f"{row['time']:8.2f} s ",
                ", ".join(f"{each['label']} {each['score']:.2f}" for each in row["detections"]),
            )
    print(f"{path}: {done}", file=sys.stderr)


def _outputs(paths: list[Path], out: Path) -> dict[Path, Path]:
    """Where each boxed image goes: never onto an input, and never two onto one file."""
    if (out.suffix.lower() in SUFFIXES and not out.is_dir()) or is_clip(out):
        if len(paths) != 1:
            raise InputError(f"--out {out} names one file, but there are {len(paths)} images; name a folder")
        if is_clip(out) and not is_clip(paths[0]):
            raise InputError(f"--out {out} names a clip, but {paths[0]} is none")
        outputs = {paths[0]: out}
    else:
        outputs, taken = {}, set()
        for path in paths:
            name, number = path.stem, 1
            while name.casefold() in taken:
                number += 1
                name = f"{path.stem}-{number}"
            taken.add(name.casefold())
            outputs[path] = out / (f"{name}.boxed.mp4" if is_clip(path) else f"{name}{BOXED}")

    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    inputs = {identity(path) for path in paths if path.exists()}
    for output in outputs.values():
        if output.exists() and identity(output) in inputs:
            raise InputError(f"--out would overwrite the input {output}; name another place")
    return outputs

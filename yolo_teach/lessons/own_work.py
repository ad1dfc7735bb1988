"""An answer must be the learner's own. It may build on earlier exercises and on plain box arithmetic."""

import sys
from itertools import chain, takewhile
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import torchvision.ops

from .. import boxes
from ..classroom.notebooks import exercises
from .exercise import EXERCISES, Exercise, Function, Verdict

LIBRARIES = (str(Path(boxes.__file__).with_name("_"))[:-1], str(Path(torchvision.ops.__file__).parent))
BASICS = (
    *(boxes.area, boxes.intersection, boxes.iou, boxes.xyxy_to_cxcywh, boxes.cxcywh_to_xyxy),
    *(boxes.pixels_to_unit, boxes.unit_to_pixels),
    *(torchvision.ops.box_iou, torchvision.ops.box_area, torchvision.ops.box_convert),
)


def is_library(function: Any) -> bool:
    return hasattr(function, "__code__") and function.__code__.co_filename.startswith(LIBRARIES)


def judge_own(exercise: Exercise, attempt: Function) -> Verdict:
    """`exercise.judge`, while watching which of the library's functions the attempt calls."""
    names = list(takewhile(lambda name: name != exercise.name, chain(*exercises().values())))
    earlier = [EXERCISES[name].reference for name in names]
    basics = BASICS if "iou" in names else ()  # lesson 01 has the learner write them
    borrowed: list[str] = []

    def watched(*case: Any) -> Any:
        allowed: set[CodeType] = {each.__code__ for each in (*earlier, *basics, *case) if hasattr(each, "__code__")}
        inside: list[FrameType] = []  # the call into a library that is under way

        def note(frame: FrameType, event: str, _: Any) -> None:
            code = frame.f_code
            if event == "return" and inside and inside[0] is frame:
                inside.clear()
            elif event == "call" and not inside and code.co_filename.startswith(LIBRARIES):
                inside.append(frame)
                if code not in allowed and code.co_name not in ("use", "<module>", "__getattr__"):
                    borrowed.append(code.co_qualname)

        before = sys.getprofile()
        sys.setprofile(note)
        try:
            return attempt(*case)
        finally:
            sys.setprofile(before)

    verdict = exercise.judge(watched)
    if verdict.status == "Correct" and borrowed:
        return Verdict(
            "Borrowed", f"The result is right, but the library's {borrowed[0]} did the work. Write it yourself."
        )
    return verdict

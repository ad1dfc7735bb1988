"""What Darknet needs, beside images and labels, to train on a data set."""

from pathlib import Path

from ..data.formats.labels import Parts
from ..errors import InputError
from ..grid import Grid
from ..models.graph import GraphDesign
from ..system.files import write_text
from .write_cfg import cfg_text


def schedule(classes: int, images: int) -> tuple[int, tuple[int, int]]:
    """AlexeyAB's advice: how many batches to train for, and the two at which the rate falls to a tenth."""
    batches = max(6000, 2000 * classes, images)
    return batches, (batches * 8 // 10, batches * 9 // 10)


def write_project(design: GraphDesign, root: Path, parts: Parts) -> None:
    """obj.data, obj.names and obj.cfg, for the lists train.txt and val.txt. Darknet is to be run in that folder."""
    if not {"train", "val"} <= parts.keys():
        raise InputError("Darknet needs images in both train and val; give other percentages with --split")
    train = parts["train"]
    batches, steps = schedule(len(train.classes), len(train))
    settings = {"batch": 64, "subdivisions": 16, "momentum": 0.9, "decay": 0.0005, "learning_rate": 0.001}
    settings |= {"burn_in": 1000, "saturation": 1.5, "exposure": 1.5, "hue": 0.1, "max_batches": batches}
    trainer = {**settings, "policy": "steps", "steps": f"{steps[0]},{steps[1]}", "scales": "0.1,0.1"}
    write_text(root / "obj.cfg", cfg_text(design.fitted_to(train), Grid(C=len(train.classes)), trainer))
    write_text(root / "obj.names", "".join(f"{name}\n" for name in train.classes))
    lists = "".join(f"{'valid' if split == 'val' else split}={split}.txt\n" for split in parts)
    write_text(root / "obj.data", f"classes={len(train.classes)}\n{lists}names=obj.names\nbackup=backup\n")
    (root / "backup").mkdir()

"""Check, time and train the paper's two networks on a GPU machine that has no network.

    python benchmarks/gpu.py pack --data voc2007 --out parts    here: code, data and teacher, in parts of 56 MiB
    cat parts/part-* | tar -xz                                  there, in an empty folder
    python benchmarks/gpu.py check                              each network against the CPU
    python benchmarks/gpu.py time                               frames a second; training beside a plain loop
    python benchmarks/gpu.py train                              for under ten minutes; repeat until it says "finished"

Each result is a line of JSON. With --small, narrow networks run on the CPU, which tests this script.
"""

import argparse
import copy
import json
import tarfile
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torchvision import tv_tensors
from torchvision.transforms import v2

import yolo_teach
from yolo_teach.data.dataset import Dataset
from yolo_teach.data.writing import write_dataset
from yolo_teach.grid import Grid
from yolo_teach.inference.detector import Detector
from yolo_teach.inference.model import Model, to_input
from yolo_teach.loss import yolo_loss
from yolo_teach.models.backbone import weights_file
from yolo_teach.models.backbone_design import DINO
from yolo_teach.models.yolov1 import TABLES
from yolo_teach.presets import RECIPES, design_for
from yolo_teach.training import Recipe
from yolo_teach.training.run import Row
from yolo_teach.training.step import choose_precision
from yolo_teach.zoo import create_student, start_from

NETWORKS = ["fast-yolo", "yolov1"]
PART_BYTES = 56 * 2**20
BATCH = 64
WORKERS = 2  # of the plain loop's loader, as Colab has two cores


def pack(data: str, out: Path) -> None:
    def needed(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        is_other_weights = "weights/" in entry.name and "shapes" not in entry.name
        return None if is_other_weights or "__pycache__" in entry.name else entry

    out.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file:
        write_dataset(Path(folder), {split: yolo_teach.read_dataset(data, split) for split in ("train", "val")}, "voc")
        with tarfile.open(fileobj=file, mode="w:gz", dereference=True, compresslevel=3) as archive:
            archive.add(Path(yolo_teach.__file__).parent, "benchmarks/yolo_teach", filter=needed)  # beside this script
            archive.add(__file__, "benchmarks/gpu.py")
            archive.add(folder, "data")
            archive.add(weights_file(DINO), "teacher/model.safetensors")
        file.seek(0)
        for number, part in enumerate(iter(lambda: file.read(PART_BYTES), b"")):
            (out / f"part-{number:03}").write_bytes(part)
    report(packed=str(out), parts=number + 1)


def report(**result: Any) -> None:
    print(json.dumps(result), flush=True)


def agrees_with_cpu(name: str, device: torch.device, shape: dict[str, Any]) -> bool:
    """The output and the loss's gradient in fp32, and the output in the trainer's precision."""
    if name == "shapes":
        network = yolo_teach.load(name, device="cpu").network
    elif name in ("voc", "one-stage"):  # with random weights, so that the backbone's gradient is checked too
        design = design_for(name, size=shape.get("size", 294), frozen=False)
        network = design.build(Grid(), blank=True)
    else:
        network = yolo_teach.create(name, device="cpu", **shape).network
    pixels = to_input(yolo_teach.photo(), network.design)[None]
    target = network.grid.encode([torch.tensor([[0.2, 0.4, 0.4, 0.9]])], [torch.tensor([0])])[0]

    results = []
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        for where in (torch.device("cpu"), device):
            moved = copy.deepcopy(network).to(where).eval()
            output = moved(pixels.to(where))
            yolo_loss(output, target.to(where), network.grid).total.backward()
            gradient = torch.cat([each.grad.flatten()[:1000] for each in moved.parameters() if each.grad is not None])
            results.append((output.detach().cpu(), gradient.cpu()))
    dtype = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}[choose_precision("auto", device)]
    with torch.no_grad(), torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        half = moved(pixels.to(device)).float().cpu()

    (output, gradient), (other_output, other_gradient) = results
    errors = {
        "output_error": float((output - other_output).abs().max()),
        "gradient_error": float((gradient - other_gradient).norm() / gradient.norm()),
        "half_precision_error": float((output - half).abs().max()),
    }
    agrees = all(error < limit for error, limit in zip(errors.values(), (1e-3, 2e-2, 0.1), strict=True))
    report(check=name, agrees=agrees, dtype=str(dtype), **errors)
    return agrees


def frame_rates(device: torch.device, shape: dict[str, Any]) -> None:
    """As the paper times them, one image at a time; and in batches. On CUDA, `predict` uses half precision."""
    for name, paper in (("yolov1", 45), ("fast-yolo", 155)):
        detector, rates = yolo_teach.create(name, device=str(device), **shape), {}
        for batch in (1, 32):
            pixels, stamps = torch.rand(batch, 3, *detector.network.design.input_size), []
            for _ in range(24):
                detector.predict(pixels)  # which waits for the GPU, as it brings the output back
                stamps.append(time.perf_counter())
            rates[f"fps_in_batches_of_{batch}"] = round(20 * batch / (stamps[-1] - stamps[3]))
        report(detect=name, **rates, papers_fps_on_a_titan_x=paper)


class PlainDataset(torch.utils.data.Dataset):
    """What one would write without this library: decode and augment each image, each time, in a worker."""

    def __init__(self, dataset: Dataset, grid: Grid, size: int) -> None:
        self.dataset, self.grid, self.size = dataset, grid, size
        self.transform = v2.Compose(
            [
                v2.Resize((size, size)),
                v2.RandomAffine(0, (0.2, 0.2), (0.75, 1.35), interpolation=v2.InterpolationMode.BILINEAR),
                v2.RandomHorizontalFlip(),
                v2.ColorJitter(brightness=(0.67, 1.5), saturation=(0.67, 1.5)),
                v2.ToImage(),
                v2.ToDtype(torch.float32, scale=True),
            ]
        )

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        sample = self.dataset[index]
        boxes = tv_tensors.BoundingBoxes(sample.truth.boxes, format="XYXY", canvas_size=sample.size[::-1])
        pixels, boxes = self.transform(Image.open(sample.path).convert("RGB"), boxes)
        return pixels.as_subclass(Tensor), self.grid.encode([boxes / self.size], [sample.truth.labels])[0][0]


def plain_speed(detector: Detector, dataset: Dataset, seconds: float) -> float:
    """Images a second of an ordinary fp32 loop, once it has warmed up."""
    network, device = detector.network.train(), detector.network.device
    images = PlainDataset(dataset, network.grid, network.design.size)
    endless = torch.utils.data.RandomSampler(images, replacement=True, num_samples=10**6)
    optimizer, started = torch.optim.AdamW(network.parameters(), 1e-5), 0.0
    loader = torch.utils.data.DataLoader(images, BATCH, sampler=endless, num_workers=WORKERS)
    for step, (pixels, targets) in enumerate(loader, start=-2 * WORKERS):  # the first batches were fetched ahead
        optimizer.zero_grad()
        loss = yolo_loss(network(pixels.to(device)), targets.to(device), network.grid).total
        loss.backward()
        optimizer.step()
        loss.item()  # waits for the GPU
        if step == 0:
            started = time.monotonic()
        elif step > 0 and time.monotonic() - started > seconds:
            break
    return step * BATCH / (time.monotonic() - started)


def training_speed(name: str, dataset: Dataset, device: torch.device, shape: dict[str, Any]) -> None:
    """Images a second in the epochs after the first, which also prepares the data."""
    dataset = dataset.at_most(20 * BATCH)
    detector = yolo_teach.create(name, dataset.classes, device=str(device), batch_norm=True, **shape)
    recipe = replace(RECIPES["modern"], epochs=4, batch_size=BATCH, holdout=0, check_every=4)
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    stamps: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        yolo_teach.train(detector, dataset, recipe, folder, on_epoch=lambda _: stamps.append(time.monotonic()))
    seconds = stamps[2] - stamps[0]  # the last epoch also saves
    ours = 2 * recipe.steps_per_epoch(len(dataset)) * BATCH / seconds
    peak = round(torch.cuda.max_memory_allocated() / 1e9, 1) if device.type == "cuda" else None

    torch.backends.cudnn.benchmark = False  # as a plain loop has it
    plain = plain_speed(detector, dataset, seconds=3)
    speeds = {"images_per_second": round(ours), "plain": round(plain), "ours_over_plain": round(ours / plain, 2)}
    report(train=name, **speeds, peak_gigabytes=peak)


def train(options: argparse.Namespace, device: torch.device, shape: dict[str, Any]) -> None:
    """Each network from scratch, and after distillation. A run that is finished is only scored."""
    deadline = time.monotonic() + 60 * options.minutes
    data, val = (yolo_teach.read_dataset(options.data, split) for split in ("train", "val"))
    settings = {"device": str(device), "batch_norm": True, **shape}

    def fit(model: Model, recipe: Recipe, out: Path) -> dict[str, Any]:
        epochs = options.epochs or recipe.epochs
        recipe = replace(recipe, epochs=epochs, holdout=0, check_every=options.check_every)

        def stop_if_late(history: list[Row]) -> None:
            is_saved = len(history) % recipe.check_every == 0
            if is_saved and time.monotonic() > deadline:
                report(paused=str(out), epoch=len(history), of=epochs)
                raise SystemExit

        history = yolo_teach.train(model, data, recipe, out, on_epoch=stop_if_late, backbone=options.teacher)
        return {"epochs": epochs, "seconds": history[-1]["seconds"], "loss": round(history[-1]["loss"], 3)}

    for name in options.networks:
        for start in options.starts:
            detector = yolo_teach.create(name, data.classes, **settings)
            if start == "distilled":
                student = create_student(name, data.classes, **settings)
                folder = options.out / f"{name}-student"
                report(distil=name, **fit(student, RECIPES["distil"], folder))
                start_from(detector, folder)
            result = fit(detector, RECIPES["modern"], options.out / f"{name}-{start}")
            report(trained=name, start=start, **result, val=str(yolo_teach.evaluate(detector, val)))
    report(finished=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["pack", "check", "time", "train"])
    parser.add_argument("--data", default="data")
    parser.add_argument("--teacher", default="teacher", help="the folder with DINOv2's weights")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=NETWORKS)
    parser.add_argument("--starts", nargs="+", choices=["scratch", "distilled"], default=["scratch", "distilled"])
    parser.add_argument("--epochs", type=int, help="of each run, in place of its recipe's")
    parser.add_argument("--check-every", type=int, default=30, help="epochs from one checkpoint to the next")
    parser.add_argument("--minutes", type=float, default=7, help="after which training stops, at the next checkpoint")
    parser.add_argument("--small", action="store_true")
    options = parser.parse_args()
    if options.job == "pack":
        pack(options.data, options.out)
        return 0
    if not (options.small or torch.cuda.is_available()):
        parser.error("there is no CUDA GPU here; --small runs on the CPU")

    device = torch.device("cpu" if options.small else "cuda")
    shape = {"size": 70, "width": 0.03} if options.small else {}
    report(device="cpu" if options.small else torch.cuda.get_device_name(), torch=torch.__version__)
    if options.job == "check":
        agreements = [agrees_with_cpu(name, device, shape) for name in (*TABLES, "voc", "one-stage")]
        return 0 if all(agreements) else 1
    if options.job == "time":
        frame_rates(device, shape)
        for name in options.networks:
            training_speed(name, yolo_teach.read_dataset(options.data, "train"), device, shape)
    else:
        train(options, device, shape)
    return 0


if __name__ == "__main__":
    raise SystemExit(main())

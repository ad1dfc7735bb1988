"""Check every model on a GPU against the CPU, and time training beside a plain PyTorch loop. It needs no network.

    python benchmarks/gpu.py pack --data voc2007 --out voc-small    a downscaled VOC2007 of 34 MB, to carry along
    python benchmarks/gpu.py run --data voc-small                   on CUDA, within 9 minutes
    python benchmarks/gpu.py run --data voc-small --small           narrow networks on the CPU, to test this script

Each result is a line of JSON.
"""

import argparse
import copy
import json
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
from yolo_teach.boxes import Truth, pixels_to_unit, unit_to_pixels
from yolo_teach.data.dataset import Dataset, Sample
from yolo_teach.data.formats.voc import write_voc
from yolo_teach.grid import Grid
from yolo_teach.inference.detector import Detector
from yolo_teach.inference.model import to_input
from yolo_teach.loss import yolo_loss
from yolo_teach.models.yolov1 import TABLES
from yolo_teach.presets import RECIPES, design_for
from yolo_teach.training.step import choose_precision

BATCH, MICRO_BATCH, WORKERS = 64, 32, 2  # two loader processes, as Colab has two cores


def pack(data: str, out: Path, longest: int = 224) -> None:
    def shrunk(sample: Sample) -> tuple[str, Image.Image, Truth]:
        image = yolo_teach.read_picture(sample.path)
        image.thumbnail((longest, longest))
        boxes = unit_to_pixels(pixels_to_unit(sample.truth.boxes, sample.size), image.size)
        return sample.path.stem, image, replace(sample.truth, boxes=boxes)

    out.mkdir(parents=True)
    for split in ("train", "val"):
        dataset = yolo_teach.read_dataset(data, split)
        write_voc(out, split, map(shrunk, dataset), dataset.classes, quality=62)
    report(packed=str(out), megabytes=round(sum(path.stat().st_size for path in out.rglob("*.*")) / 1e6, 1))


def report(**result: Any) -> None:
    print(json.dumps(result), flush=True)


def agrees_with_cpu(name: str, device: torch.device, shape: dict[str, Any]) -> bool:
    """The output and the loss's gradient in fp32, and the output in the trainer's precision."""
    if name == "shapes":
        network = yolo_teach.load(name, device="cpu").network
    elif name == "voc":  # its architecture with random weights, since the backbone may not be on this machine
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


def train_for(name: str, seconds: float, data: str, device: torch.device, shape: dict[str, Any]) -> None:
    train, val = (yolo_teach.read_dataset(data, split) for split in ("train", "val"))

    def create() -> Detector:
        return yolo_teach.create(name, train.classes, device=str(device), batch_norm=True, **shape)

    def run(detector: Detector, dataset: Dataset, epochs: int) -> float:
        """Images a second in all epochs but the first, which also prepares the data."""
        recipe = replace(RECIPES["modern"], epochs=epochs, batch_size=BATCH, holdout=0, check_every=epochs)
        with tempfile.TemporaryDirectory() as folder:
            history = yolo_teach.train(detector, dataset, recipe, folder, micro_batch=MICRO_BATCH)
        times = [row["seconds"] for row in history]
        return (epochs - 1) * (len(dataset) // BATCH * BATCH or len(dataset)) / max(times[-1] - times[0], 0.1)

    estimate = run(create(), replace(train, samples=train.samples[: 4 * BATCH]), epochs=3)
    epochs, detector = max(2, int(seconds * estimate / len(train))), create()
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    ours = run(detector, train, epochs)
    peak = round(torch.cuda.max_memory_allocated() / 1e9, 1) if device.type == "cuda" else None
    score = yolo_teach.evaluate(detector, replace(val, samples=val.samples[:1000]))
    report(train=name, epochs=epochs, images_per_second=round(ours), peak_gigabytes=peak, val=str(score))

    torch.backends.cudnn.benchmark = False  # as a plain loop has it
    plain = plain_speed(detector, train, seconds / 8)
    report(train=name, plain_images_per_second=round(plain), ours_over_plain=round(ours / plain, 2))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["pack", "run"])
    parser.add_argument("--data", required=True)
    parser.add_argument("--out", type=Path, default=Path("voc-small"))
    parser.add_argument("--seconds", type=float, default=90, help="of training, for each of the two networks")
    parser.add_argument("--small", action="store_true")
    options = parser.parse_args()
    if options.job == "pack":
        pack(options.data, options.out)
        return 0
    if not (options.small or torch.cuda.is_available()):
        parser.error("there is no CUDA GPU here; --small runs on the CPU")

    device, shape = (torch.device("cpu"), {"size": 70, "width": 0.03}) if options.small else (torch.device("cuda"), {})
    report(device="cpu" if options.small else torch.cuda.get_device_name(), torch=torch.__version__)
    agreements = [agrees_with_cpu(name, device, shape) for name in (*TABLES, "voc")]
    frame_rates(device, shape)
    for name in ("fast-yolo", "yolov1"):
        train_for(name, options.seconds, options.data, device, shape)
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    raise SystemExit(main())

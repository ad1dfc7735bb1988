"""YOLOv1 (Redmon, Divvala, Girshick and Farhadi, 2016), whole, in one file.

    python yolov1.py --data shapes --out shapes.safetensors          nothing to download
    python yolov1.py --data VOCdevkit/VOC2007 --out voc.safetensors  trains on train, scores on val

An S × S grid lies over the image, and an object belongs to the cell that holds its centre. The
network gives 5B + C numbers for each cell: B bounding boxes as (x, y, √w, √h, confidence), then C
class probabilities. Training is regression onto that tensor. Inference reads it back.

The grid, the loss and the decoding are the paper's. The network is not: in place of 24
convolutions that learn ImageNet for a week, a small head learns on a frozen, pretrained backbone.
Shapes are simple enough for the head alone.
"""

import argparse
import hashlib
import json
import random
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import timm
import torch
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from torch import nn
from torch.utils.data import DataLoader
from torchvision.transforms import Normalize
from torchvision.transforms.functional import to_tensor
from tqdm import tqdm

S, B = 7, 2
BACKBONE, SIZE = "vit_small_patch14_dinov2.lvd142m", 294  # a map of 21 × 21 patches of 14 pixels

# ---- Bounding boxes ----

# FROM THE LESSONS: to_centre, to_corners, to_unit, iou


# ---- Data: from files to batches ----

# FROM THE LESSONS: read_objects, VocDataset, collate


def draw_shapes(size: int) -> tuple:
    """An item like `VocDataset`'s, with no files: one to three circles (0) and squares (1)."""
    image = Image.new("RGB", (size, size))
    pen = ImageDraw.Draw(image)
    labels = torch.randint(2, (random.randint(1, 3),))
    sides = (0.2 + 0.2 * torch.rand(len(labels), 1)).expand(-1, 2)
    centres = 0.2 + 0.6 * torch.rand(len(labels), 2)
    boxes = to_corners(torch.cat([centres, sides], dim=1))
    for box, label in zip(boxes, labels, strict=True):
        colour = tuple(random.randint(60, 255) for _ in range(3))
        (pen.rectangle if label else pen.ellipse)((box * size).tolist(), colour)
    return to_tensor(image), boxes, labels, torch.zeros(len(labels), dtype=torch.bool)


# ---- Targets: from objects to the grid ----

# FROM THE LESSONS: cell_of, box_numbers, encode


# ---- The network ----

# FROM THE LESSONS: conv_block, Head, first_guess


class Backbone(nn.Module):
    """Pixels [N, 3, size, size] to features [N, channels, side, side]. It is never trained."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.net = timm.create_model(BACKBONE, pretrained=True, img_size=size, num_classes=0)
        self.normalise = Normalize(self.net.pretrained_cfg["mean"], self.net.pretrained_cfg["std"])

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        # A transformer gives a list of tokens: a vector of features for each patch, row by row.
        tokens = self.net.forward_features(self.normalise(pixels))
        patches = tokens[:, 1:]  # the first token stands for the whole image
        return patches.unflatten(1, self.net.patch_embed.grid_size).permute(0, 3, 1, 2)


class Accelerated(nn.Module):
    """Runs a network on the GPU, or in 16 bits on a CPU that has them. All else stays plain."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self.network = network.to(self.device)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        has_16_bits = torch.cpu.get_capabilities().get("avx512_bf16", False)
        with torch.autocast("cpu", enabled=has_16_bits and self.training):  # not while scoring
            return self.network(inputs.to(self.device).float()).float().cpu()


@torch.no_grad()
def with_features(dataset: torch.utils.data.Dataset, backbone: nn.Module) -> list[tuple]:
    """The same items, with features in place of pixels. The backbone sees each image only once."""
    items = []
    for pixels, *ground_truth in tqdm(DataLoader(dataset, 8, collate_fn=collate), "features"):
        items += zip(backbone(pixels).half(), *ground_truth, strict=True)
    return items


# ---- Inference: from the grid to detections ----

# FROM THE LESSONS: decode_boxes, candidates, nms, nms_by_class


# ---- The loss ----

# FROM THE LESSONS: responsible, centre_loss, size_loss, object_loss, no_object_loss, class_loss, split, yolo_loss


# ---- Training ----

# FROM THE LESSONS: mirror_boxes, move_boxes, move_image, augment, training_batch, train_step, train_epoch, fit


# ---- Evaluation ----

# FROM THE LESSONS: match, precision_recall, ap_sampled, mean_ap


# ---- The program ----


@torch.no_grad()
def save(path: Path, backbone: nn.Module, head: nn.Module, about: dict) -> None:
    """A checkpoint that yolo_teach opens. It loads the weights into its own copy of `Head`.

    So that it can tell if yours differs, the file also holds your output for a made-up image.
    """
    size = about["design"]["size"]
    ramp = torch.linspace(0, 1, 3 * size * size).view(1, 3, size, size)
    tensors = {"example/output": head.cpu().eval()(backbone.cpu()(ramp)).contiguous()}
    tensors |= {f"weights/{k}": each for k, each in enumerate(head.state_dict().values())}
    about = {"format": 1, "kind": "convolutional", "run": {}, **about}
    save_file(tensors, path, {"yolo_teach": json.dumps(about)})


def main() -> None:
    parser = argparse.ArgumentParser(description="Train YOLOv1, score it and save it.")
    parser.add_argument("--data", default="shapes", help="a folder in VOC's layout, or shapes")
    parser.add_argument("--out", type=Path, default="yolov1.safetensors", help="a new file")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--size", type=int, default=SIZE, help="for the backbone: a multiple of 98")
    parser.add_argument("--no-backbone", action="store_true", help="learn from the pixels alone")
    options = parser.parse_args()
    folder = Path(options.data)
    if options.out.exists() or not options.out.parent.is_dir():
        parser.error("--out must be a new file, in a folder that exists")
    if options.data != "shapes" and not (folder / "ImageSets/Main/val.txt").is_file():
        parser.error(f"{folder} has no ImageSets/Main/val.txt")
    if options.size % (14 * S) or min(options.size, options.epochs) < 1:
        parser.error(f"--size must be a multiple of {14 * S}, and --epochs at least 1")
    random.seed(0)
    torch.manual_seed(0)

    if options.data == "shapes" or options.no_backbone:
        name, size, backbone = "patches", 56, nn.PixelUnshuffle(4)  # 4 × 4 pixels as 48 channels
    else:
        name, size, backbone = BACKBONE, options.size, Backbone(options.size).eval()
    if options.data == "shapes":
        classes, files = ["circle", "square"], []
        train, val = ([draw_shapes(size) for _ in range(count)] for count in (600, 200))
    else:
        annotations = (folder / "Annotations").glob("*.xml")
        classes = sorted({name for path in annotations for name in read_objects(path)[1]})
        train, val = (VocDataset(folder, each, classes, size) for each in ("train", "val"))
        stems = (folder / "ImageSets/Main/train.txt").read_text().split()
        files = [folder / "JPEGImages" / f"{stem}.jpg" for stem in stems]

    train = with_features(train, Accelerated(backbone))
    channels, side, _ = train[0][0].shape
    head = Head(channels, side // S, B, len(classes))
    first_guess(head, B)
    fit(Accelerated(head), train, S, B, len(classes), options.epochs)

    about = {"design": {"backbone": name, "size": size}, "classes": classes}
    about["grid"] = {"S": S, "B": B, "C": len(classes)}
    # With these hashes, yolo_teach warns whoever scores the detector on its own training images.
    about["trained_on"] = [hashlib.sha256(each.read_bytes()).hexdigest()[:12] for each in files]
    save(options.out, backbone, head, about)
    print(f"saved {options.out}")

    loader = DataLoader(with_features(val, Accelerated(backbone)), 32, collate_fn=collate)
    score = mean_ap(Accelerated(head), tqdm(loader, "scoring"), B)
    print(f"mAP {100 * score:.1f} (VOC 11-point, IoU 0.5, {len(val)} images of val)")


if __name__ == "__main__":
    main()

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


def to_centre(boxes: torch.Tensor) -> torch.Tensor:
    """Boxes [..., 4] as corners x1, y1, x2, y2, to [..., 4] as cx, cy, w, h."""
    top_left, bottom_right = boxes[..., :2], boxes[..., 2:]
    return torch.cat([(top_left + bottom_right) / 2, bottom_right - top_left], dim=-1)


def to_corners(boxes: torch.Tensor) -> torch.Tensor:
    """Boxes [..., 4] as cx, cy, w, h, to [..., 4] as corners x1, y1, x2, y2."""
    centre, size = boxes[..., :2], boxes[..., 2:]
    return torch.cat([centre - size / 2, centre + size / 2], dim=-1)


def to_unit(boxes: torch.Tensor, width: int, height: int) -> torch.Tensor:
    """Corners [..., 4] in the pixels of an image of that size, normalised to run from 0 to 1."""
    return boxes / torch.tensor([width, height, width, height])


def iou(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The intersection over union [...] of corners a and b [..., 4], whose shapes broadcast."""
    top_left = torch.maximum(a[..., :2], b[..., :2])
    bottom_right = torch.minimum(a[..., 2:], b[..., 2:])
    intersection = (bottom_right - top_left).clamp(min=0).prod(dim=-1)
    area_a = (a[..., 2:] - a[..., :2]).prod(dim=-1)
    area_b = (b[..., 2:] - b[..., :2]).prod(dim=-1)
    return intersection / (area_a + area_b - intersection).clamp(min=1e-12)


# ---- Data: from files to batches ----


def read_objects(path: Path) -> tuple[torch.Tensor, list[str], torch.Tensor]:
    """A VOC annotation's corners [K, 4] in pixels, K class names, and which are difficult [K]."""
    objects = ElementTree.fromstring(path.read_bytes().strip()).findall("object")
    edges = ("xmin", "ymin", "xmax", "ymax")
    corners = [float(each.findtext(f"bndbox/{edge}")) for each in objects for edge in edges]
    boxes = torch.tensor(corners).view(-1, 4) - torch.tensor([1, 1, 0, 0])  # VOC counts from 1
    names = [each.findtext("name").strip() for each in objects]
    difficult = [each.findtext("difficult", "0").strip() == "1" for each in objects]
    return boxes, names, torch.tensor(difficult, dtype=torch.bool)


class VocDataset(torch.utils.data.Dataset):
    """One split, such as "train", of a folder in PASCAL VOC's layout."""

    def __init__(self, folder: Path, split: str, classes: list[str], size: int) -> None:
        self.folder = folder
        self.classes = classes
        self.size = size
        self.stems = (folder / "ImageSets" / "Main" / f"{split}.txt").read_text().split()

    def __len__(self) -> int:
        return len(self.stems)

    def __getitem__(self, index: int) -> tuple:
        """Pixels [3, size, size], normalised corners [K, 4], labels [K] and difficult [K]."""
        stem = self.stems[index]
        image = Image.open(self.folder / "JPEGImages" / f"{stem}.jpg").convert("RGB")
        boxes, names, difficult = read_objects(self.folder / "Annotations" / f"{stem}.xml")
        pixels = to_tensor(image.resize((self.size, self.size)))
        labels = torch.tensor([self.classes.index(name) for name in names], dtype=torch.long)
        return pixels, to_unit(boxes, *image.size), labels, difficult


def collate(items: list[tuple]) -> tuple[torch.Tensor, list, list, list]:
    """N items, to pixels [N, 3, size, size] and lists of N: the boxes, labels and difficult."""
    pixels, boxes, labels, difficult = zip(*items, strict=True)
    return torch.stack(pixels), list(boxes), list(labels), list(difficult)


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


def cell_of(x: float, y: float, S: int) -> tuple[int, int]:
    """The (row, column) of the cell under a point. x and y run from 0 to 1, inclusive."""
    return min(int(y * S), S - 1), min(int(x * S), S - 1)


def box_numbers(unit_box: torch.Tensor, S: int) -> torch.Tensor:
    """Normalised corners [4], to [4]: the centre's x and y within its cell, then √w and √h."""
    cx, cy, w, h = to_centre(unit_box).tolist()
    row, column = cell_of(cx, cy, S)
    return torch.tensor([cx * S - column, cy * S - row, w**0.5, h**0.5])


def encode(unit_boxes: torch.Tensor, labels: torch.Tensor, S: int, B: int, C: int) -> torch.Tensor:
    """The target [S, S, 5B + C] for one image's normalised corners [K, 4] and class numbers [K].

    K may be 0. Of objects whose centres lie in one cell, the largest in area wins.
    """
    target = torch.zeros(S, S, 5 * B + C)
    cx, cy, w, h = to_centre(unit_boxes).unbind(dim=-1)
    for k in (w * h).argsort().tolist():  # the largest comes last, and overwrites the others
        cell = torch.zeros(5 * B + C)
        cell[: 5 * B] = torch.tensor([*box_numbers(unit_boxes[k], S).tolist(), 1] * B)
        cell[5 * B + labels[k]] = 1
        target[cell_of(float(cx[k]), float(cy[k]), S)] = cell
    return target


# ---- The network ----


def conv_block(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    """A convolution with no bias, batch norm, and a leaky ReLU. Only a stride of 1 is padded."""
    padding = kernel // 2 if stride == 1 else 0
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.1),
    )


class Head(nn.Module):
    """Features [N, channels, S × stride, S × stride] to the grid tensor [N, S, S, 5B + C]."""

    def __init__(self, channels: int, stride: int, B: int, C: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Dropout2d(0.1),
            conv_block(channels, 96, 1, 1),
            conv_block(96, 96, 3, 1),
            conv_block(96, 192, stride, stride),  # from here on, the map is S × S
            conv_block(192, 192, 3, 1),
            conv_block(192, 192, 3, 1),
            nn.Conv2d(192, 5 * B + C, 1),  # linear, as in the paper: no sigmoid, no softmax
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.layers(features).permute(0, 2, 3, 1)


def first_guess(head: nn.Module, B: int) -> None:
    """Start every predictor on a medium box in the middle of its cell, with no confidence in it."""
    *_, weight, bias = (each.data for each in head.parameters())  # of the last layer
    weight *= 0.1
    bias.zero_()
    bias[: 5 * B].view(B, 5)[:, :4] = 0.5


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


def decode_boxes(coordinates: torch.Tensor) -> torch.Tensor:
    """[..., S, S, B, 4] as x, y, √w, √h, to normalised corners of that shape, not clamped."""
    S = coordinates.shape[-3]
    x, y, root_w, root_h = coordinates.unbind(dim=-1)  # each [..., S, S, B]
    cx = (torch.arange(S).view(S, 1) + x) / S
    cy = (torch.arange(S).view(S, 1, 1) + y) / S
    return to_corners(torch.stack([cx, cy, root_w**2, root_h**2], dim=-1))


def candidates(
    tensor: torch.Tensor, B: int, threshold: float
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each pair of a box and a class in a tensor [S, S, 5B + C] that scores above the threshold.

    Returns corners [K, 4] clamped to 0..1, scores [K] and class numbers [K], where K may be 0.
    They come in the order of row, column, box, class.
    """
    predictors = tensor[..., : 5 * B].unflatten(-1, (B, 5))  # [S, S, B, 5]
    boxes = decode_boxes(predictors[..., :4]).clamp(0, 1)
    confidence = predictors[..., 4:].clamp(0, 1)  # [S, S, B, 1]
    class_probs = tensor[:, :, None, 5 * B :].clamp(0, 1)  # [S, S, 1, C]
    scores = confidence * class_probs
    row, column, box, label = torch.where(scores > threshold)
    return boxes[row, column, box], scores[row, column, box, label], label


def nms(boxes: torch.Tensor, scores: torch.Tensor, max_iou: float) -> torch.Tensor:
    """The rows of boxes [K, 4] that survive, best score first, as torch.long. K may be 0."""
    overlaps = iou(boxes[:, None], boxes).tolist()  # [K, K]
    kept = []
    for row in scores.argsort(descending=True).tolist():
        if all(overlaps[row][better] <= max_iou for better in kept):
            kept.append(row)
    return torch.tensor(kept, dtype=torch.long)


def nms_by_class(
    boxes: torch.Tensor, scores: torch.Tensor, labels: torch.Tensor, max_iou: float
) -> torch.Tensor:
    """As `nms`, but only boxes with the same label [K] suppress each other. Best score first."""
    keep = torch.zeros(len(boxes), dtype=torch.bool)
    for label in labels.unique():
        rows = torch.where(labels == label)[0]
        survivors = nms(boxes[rows], scores[rows], max_iou)
        keep[rows[survivors]] = True
    kept = torch.where(keep)[0]
    return kept[scores[kept].argsort(descending=True)]


# ---- The loss ----


def responsible(
    boxes: torch.Tensor, true_boxes: torch.Tensor, occupied: torch.Tensor
) -> torch.Tensor:
    """Floats [..., B]: 1 for the responsible predictor of each occupied cell, and 0 for the rest.

    boxes:      [..., B, 4] each cell's predicted corners
    true_boxes: [..., B, 4] its ground truth, B times over
    occupied:   [..., 1]    1.0 if it has an object, else 0.0
    """
    overlap = iou(boxes, true_boxes)  # [..., B]
    distance = ((to_centre(boxes) - to_centre(true_boxes)) ** 2).sum(dim=-1)
    any_touches = overlap.amax(dim=-1) > 0
    winner = torch.where(any_touches, overlap.argmax(dim=-1), distance.argmin(dim=-1))
    return torch.nn.functional.one_hot(winner, boxes.shape[-2]) * occupied


def centre_loss(
    coordinates: torch.Tensor, true_coordinates: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """The sum, from coordinates [..., B, 4] as x, y, √w, √h, and the responsible mask [..., B]."""
    errors = (coordinates[..., :2] - true_coordinates[..., :2]) ** 2
    return (mask * errors.sum(dim=-1)).sum()


def size_loss(
    coordinates: torch.Tensor, true_coordinates: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """The sum, from the same inputs as `centre_loss`. They hold the roots already."""
    errors = (coordinates[..., 2:] - true_coordinates[..., 2:]) ** 2
    return (mask * errors.sum(dim=-1)).sum()


def object_loss(
    confidence: torch.Tensor, overlap: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """The sum. All three are [..., B]; `overlap` is each box's IoU with its cell's object."""
    return (mask * (confidence - overlap.detach()) ** 2).sum()


def no_object_loss(confidence: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """The sum. Both are [..., B]; `mask` is 1 for the responsible predictors, as before."""
    return ((1 - mask) * confidence**2).sum()


def class_loss(
    class_probs: torch.Tensor, true_classes: torch.Tensor, occupied: torch.Tensor
) -> torch.Tensor:
    """The sum, from predicted and one-hot classes [..., C], and `occupied` [..., 1]."""
    return (occupied * (class_probs - true_classes) ** 2).sum()


def split(tensor: torch.Tensor, B: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """[..., 5B + C] to coordinates [..., B, 4], confidences [..., B] and classes [..., C]."""
    predictors = tensor[..., : 5 * B].unflatten(-1, (B, 5))
    return predictors[..., :4], predictors[..., 4], tensor[..., 5 * B :]


def yolo_loss(
    prediction: torch.Tensor, target: torch.Tensor, B: int, lambda_coord: float, lambda_noobj: float
) -> torch.Tensor:
    """Equation 3, for a prediction and a target [N, S, S, 5B + C].

    Returns [5]: the centre, size, object, no-object and class terms, with their λ, divided by N.
    """
    coordinates, confidence, class_probs = split(prediction, B)
    true_coordinates, true_confidence, true_classes = split(target, B)
    boxes = decode_boxes(coordinates)
    true_boxes = decode_boxes(true_coordinates)
    occupied = true_confidence[..., :1]
    mask = responsible(boxes, true_boxes, occupied)
    terms = [
        lambda_coord * centre_loss(coordinates, true_coordinates, mask),
        lambda_coord * size_loss(coordinates, true_coordinates, mask),
        object_loss(confidence, iou(boxes, true_boxes), mask),
        lambda_noobj * no_object_loss(confidence, mask),
        class_loss(class_probs, true_classes, occupied),
    ]
    return torch.stack(terms) / len(prediction)


# ---- Training ----


def mirror_boxes(unit_boxes: torch.Tensor) -> torch.Tensor:
    """Normalised corners [K, 4], in the image once it is flipped from left to right."""
    x1, y1, x2, y2 = unit_boxes.unbind(dim=-1)
    return torch.stack([1 - x2, y1, 1 - x1, y2], dim=-1)


def move_boxes(
    unit_boxes: torch.Tensor, zoom: float, shift: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Zoom corners [K, 4] about the middle, shift them by (x, y), and clamp them to 0..1.

    Also returns booleans [K]: whether over 30% of the moved box's area is still in the image.
    """
    moved = (unit_boxes - 0.5) * zoom + 0.5 + shift.repeat(2)
    visible = moved.clamp(0, 1)
    whole_area = (moved[:, 2:] - moved[:, :2]).prod(dim=-1)
    visible_area = (visible[:, 2:] - visible[:, :2]).prod(dim=-1)
    return visible, visible_area > 0.3 * whole_area


def move_image(image: torch.Tensor, zoom: float, shift: torch.Tensor) -> torch.Tensor:
    """Zoom and shift pixels or features [channels, side, side]. What comes in from outside is 0."""
    side = image.shape[-1]
    middles = (torch.arange(side) + 0.5) / side
    sources = (middles - 0.5 - shift[:, None]) / zoom + 0.5  # `move_boxes`, backwards
    columns, rows = (sources * side).floor().long().clamp(-1, side) + 1
    framed = nn.functional.pad(image.permute(1, 2, 0), (0, 0, 1, 1, 1, 1))  # in a border of zeros
    return framed.index_select(0, rows).index_select(1, columns).permute(2, 0, 1)


def augment(
    image: torch.Tensor, unit_boxes: torch.Tensor, labels: torch.Tensor, zoom, shift, flip: bool
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Flip if asked, then zoom and shift. Returns the image, and the boxes and labels in view."""
    if flip:
        image = image.flip(-1)
        unit_boxes = mirror_boxes(unit_boxes)
    unit_boxes, in_view = move_boxes(unit_boxes, zoom, shift)
    return move_image(image, zoom, shift), unit_boxes[in_view], labels[in_view]


def training_batch(items: list[tuple], S: int, B: int, C: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The collate function for training: augment each item at random, and only then encode it."""
    inputs, targets = [], []
    for image, boxes, labels, difficult in items:
        side = image.shape[-1]
        zoom = random.uniform(0.8, 1.25) if random.random() < 0.5 else 1.0
        shift = (0.2 * side * (2 * torch.rand(2) - 1)).round() / side  # by whole patches
        flip = random.random() < 0.5
        image, *objects = augment(image, boxes[~difficult], labels[~difficult], zoom, shift, flip)
        inputs.append(image)
        targets.append(encode(*objects, S, B, C))
    return torch.stack(inputs), torch.stack(targets)


def train_step(network, optimizer, loss_of, inputs: torch.Tensor, targets: torch.Tensor) -> float:
    """One update. The loss, which it returns, is the sum of `loss_of(prediction, targets)`."""
    loss = loss_of(network(inputs), targets).sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


def train_epoch(network: nn.Module, optimizer, scheduler, loss_of, loader) -> float:
    """Train on each (inputs, targets) of the loader, and return the mean of the batches' losses."""
    network.train()
    losses = []
    for inputs, targets in loader:
        losses.append(train_step(network, optimizer, loss_of, inputs, targets))
        scheduler.step()
    return sum(losses) / len(losses)


def fit(network: nn.Module, items: list[tuple], S: int, B: int, C: int, epochs: int) -> None:
    """AdamW, at a rate that warms up and then falls in a straight line."""
    loader = DataLoader(items, 32, shuffle=True, collate_fn=partial(training_batch, S=S, B=B, C=C))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 3e-3, epochs * len(loader), pct_start=0.1, anneal_strategy="linear"
    )

    def loss_of(prediction: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return yolo_loss(prediction, target, B, 5.0, 0.5)

    for epoch in range(1, epochs + 1):
        loss = train_epoch(network, optimizer, scheduler, loss_of, loader)
        print(f"epoch {epoch} of {epochs}: loss {loss:.3f}", flush=True)


# ---- Evaluation ----


def match(
    boxes: torch.Tensor, true_boxes: torch.Tensor, difficult: torch.Tensor, min_iou: float
) -> torch.Tensor:
    """For one class in one image: 1 for a true positive, 0 for a false one, −1 for ignored.

    boxes:      [K, 4] already sorted, the best score first
    true_boxes: [M, 4] the ground truth, where M may be 0
    difficult:  [M]    booleans
    returns:    [K]    with dtype torch.long
    """
    verdicts = torch.zeros(len(boxes), dtype=torch.long)
    if len(true_boxes) == 0:
        return verdicts
    overlaps, nearest = iou(boxes[:, None], true_boxes).max(dim=1)
    taken = set()
    for k, found in enumerate(nearest.tolist()):
        if overlaps[k] >= min_iou and difficult[found]:
            verdicts[k] = -1
        elif overlaps[k] >= min_iou and found not in taken:
            verdicts[k] = 1
            taken.add(found)
    return verdicts


def precision_recall(hits: torch.Tensor, objects: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Both [K], after each detection. `hits` [K] marks the true positives, best score first."""
    true_positives = hits.cumsum(dim=0)
    return true_positives / torch.arange(1, len(hits) + 1), true_positives / objects


def ap_sampled(precision: torch.Tensor, recall: torch.Tensor, levels: torch.Tensor) -> float:
    """The mean of the envelope at these levels of recall. The curve is [K], and K may be 0."""
    reached = [precision[recall >= level] for level in levels]
    return sum(float(each.max()) for each in reached if len(each)) / len(levels)


def mean_ap(network: nn.Module, loader, B: int) -> float:
    """VOC2007's mAP, from 0 to 1. The loader gives batches as `collate` makes them."""
    network.eval()
    judged = defaultdict(list)  # for each class, its detections' (score, verdict)
    objects = Counter()  # for each class, how many there are to find
    for inputs, *ground_truth in loader:
        with torch.no_grad():
            tensors = network(inputs)
        for tensor, true_boxes, true_labels, difficult in zip(tensors, *ground_truth, strict=True):
            objects.update(true_labels[~difficult].tolist())
            boxes, scores, labels = candidates(tensor, B, 0.001)
            kept = nms_by_class(boxes, scores, labels, 0.5)
            for label in labels.unique().tolist():
                rows = kept[labels[kept] == label]
                same = true_labels == label
                verdicts = match(boxes[rows], true_boxes[same], difficult[same], 0.5)
                judged[label] += zip(scores[rows].tolist(), verdicts.tolist(), strict=True)

    aps = []
    for label, count in objects.items():
        ranking = sorted(judged[label], key=lambda pair: -pair[0])
        hits = torch.tensor([verdict for _, verdict in ranking if verdict != -1]).bool()
        aps.append(ap_sampled(*precision_recall(hits, count), torch.arange(11) / 10))
    return sum(aps) / len(aps)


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

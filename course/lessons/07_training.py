# %% [markdown]
# # 07 · Training
#
# **On the left is a network with random weights. On the right is the same network a few minutes later. What has to
# happen in between, and how do you know that it is going well?**

# %% tags=["opening"]
import random
from dataclasses import replace
from functools import partial

import matplotlib.pyplot as plt
import pandas as pd
import torch
import yolo_teach
from torch import nn
from torch.utils.data import DataLoader
from torchvision.transforms.functional import to_pil_image, to_tensor
from yolo_teach.boxes import Detections
from yolo_teach.data.shapes import Shapes
from yolo_teach.lessons import (
    budget,
    check,
    diagram,
    get_data,
    get_results,
    get_shapes,
    is_on,
    labelled_photo,
    live_curves,
    show_row,
    use,
)
from yolo_teach.lessons.explorers import training as explore
from yolo_teach.plots import draw_boxes, draw_detections, draw_step
from yolo_teach.presets import RECIPES

scene, _ = Shapes(count=(3, 3)).draw(4)
trained = yolo_teach.load("shapes")
looks = [each.look(scene) for each in (yolo_teach.create("shapes", trained.classes), trained)]
show_row([draw_step(scene, each, "All boxes")[0] for each in looks], ["before", "after"], 320)

# %% [markdown]
# You have a Dataset, a network, an encoder and a loss. In about **90 minutes** you will be able to
#
# - write a training step, and prove on one batch that everything is wired up;
# - augment an image together with its bounding boxes;
# - write the training loop, and train a detector with nothing but your own code;
# - say what pretraining is worth, and how a network with no backbone can get some.
#
# ## 1. One step
#
# A **batch** is the images that go into one update of the weights, and an **epoch** is one pass over all the images.
# For each batch we do four things:
#
# 1. Run the network, and compute the loss.
# 2. Clear the old gradients, with `optimizer.zero_grad()`. PyTorch *adds* each new gradient to what is there.
# 3. Compute the new ones, with `loss.backward()`.
# 4. Move each weight $\theta$ a little way downhill, with `optimizer.step()`. In its plainest form, with a **learning
#    rate** $\eta$:
#
# $$\theta \leftarrow \theta - \eta \, \frac{\partial L}{\partial \theta}.$$
#
# **On paper.** One weight $\theta = 0.5$ has the loss $(\theta - 3)^2$, so its gradient is $-5$. With $\eta = 0.1$ it
# moves to 1, nearer to 3. With $\eta = 1.2$ it leaps to 6.5, *further* from 3 than it was, and each later leap is
# larger still. A high rate does not just trade care for time. Past some point, training **diverges**.
#
# ### Exercise: a training step (6 minutes)
#
# `loss_of(prediction, targets)` gives a tensor of terms, as your `yolo_loss` does. Return their sum as a Python float.


# %%
def train_step(network, optimizer, loss_of, inputs: torch.Tensor, targets: torch.Tensor) -> float:
    """One update. The loss, which it returns, is the sum of `loss_of(prediction, targets)`."""
    # BEGIN SOLUTION
    loss = loss_of(network(inputs), targets).sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()
    # END SOLUTION


check(train_step)

# %% [markdown]
# <details><summary>Hint 1: the loss</summary>
#
# `loss = loss_of(network(inputs), targets).sum()`
#
# </details>
# <details><summary>Hint 2: the rest</summary>
#
# Steps 2 to 4 above are one line each. `loss.item()` is the plain number.
#
# </details>
#
# ## 2. First, overfit one batch
#
# Before any long run, train on the same few images over and over. A network has more than enough weights to learn eight
# images by heart. If it cannot, something is broken: a gradient is cut off, perhaps, or the rate is wrong. This test
# takes seconds, and finding the same bug in a real run takes hours.
#
# We train your `Head` on generated shapes of 56 pixels, which need no pretrained backbone. In its place,
# `nn.PixelUnshuffle(4)` only rearranges each patch of $4 \times 4$ pixels into 48 channels. That gives a map of
# $14 \times 14$, so a cell is two patches wide.
#
# One thing is new. A random last layer gives wild boxes, and its first steps go to undoing them. `first_guess` starts
# it on a sensible answer instead. Every modern detector sets its last biases in some such way.

# %%
train_step, encode, yolo_loss = use("train_step"), use("encode"), use("yolo_loss")
VocDataset, collate, Head = use("VocDataset"), use("collate"), use("Head")
candidates, nms_by_class = use("candidates"), use("nms_by_class")


def first_guess(head: nn.Module, B: int) -> None:
    """Start every predictor on a medium box in the middle of its cell, with no confidence in it."""
    *_, weight, bias = (each.data for each in head.parameters())  # of the last layer
    weight *= 0.1
    bias.zero_()
    bias[: 5 * B].view(B, 5)[:, :4] = 0.5


def new_head():
    torch.manual_seed(0)
    head = Head(48, 2, 2, 3)
    first_guess(head, 2)
    return head


def items_of(count, seed):
    """So many generated images, as your Dataset gives them, but with patches in place of pixels."""
    folder = get_shapes(Shapes(), count, seed)[0].path.parents[1]
    dataset = VocDataset(folder, "val", CLASSES, 56)  # each seed has its own folder, of one split
    items = (dataset[index] for index in range(len(dataset)))
    return [(nn.functional.pixel_unshuffle(pixels, 4), *rest) for pixels, *rest in items]


@torch.no_grad()
def show_detections(head, items):
    drawings = []
    for patches, *_ in items[:6]:
        boxes, scores, labels = candidates(head.eval()(patches[None])[0], 2, 0.2)
        kept = nms_by_class(boxes, scores, labels, 0.4)
        found = Detections(168 * boxes[kept], scores[kept], labels[kept], tuple(CLASSES))
        pixels = nn.functional.pixel_shuffle(patches, 4)
        drawings.append(draw_detections(to_pil_image(pixels).resize((168, 168)), found, 168))
    show_row(drawings, height=150)


CLASSES = ["circle", "square", "triangle"]
train, val = items_of(1500, seed=3), items_of(6, seed=4)

# %% [markdown]
# **Predict:** once it has these eight images right, what will it do on new ones?


# %%
def loss_of(prediction, targets):
    return yolo_loss(prediction, targets, 2, 5.0, 0.5)


inputs, boxes, labels, _ = collate(train[:8])
targets = torch.stack([encode(*each, 7, 2, 3) for each in zip(boxes, labels, strict=True)])
head = new_head()
optimizer = torch.optim.Adam(head.parameters(), lr=5e-4)
losses = [train_step(head, optimizer, loss_of, inputs, targets) for _ in range(budget(150))]

axes = pd.Series(losses).plot(logy=True, figsize=(7, 2.8), grid=True)
axes.set(title="The same batch, again and again", xlabel="step", ylabel="loss")
plt.show()
for name, items in (("Images that it trained on", train), ("New images", val)):
    print(name)
    show_detections(head, items)

# %% [markdown]
# It has learned the images that it knows, and little about the others. That is **overfitting** in its purest form, and
# here it is good news: the machinery works. It also shows why a score on the training set says nothing about a
# detector.
#
# ### Diagnose three runs
#
# Here is the same test four more times, with a fault planted in three: a learning rate that is far too low, one that is
# far too high, and a stray `.detach()` on the coordinates. We draw two of the terms. It takes about 15 seconds.
#
# **Predict** what each fault does to the curves, and then match them to the panels.


# %%
def curves_with(rate, cut_off=False):
    network, rows = new_head(), []
    adam = torch.optim.Adam(network.parameters(), lr=rate)

    def watched(prediction, wanted):
        is_coordinate = torch.tensor([1, 1, 1, 1, 0] * 2 + [0, 0, 0]) == 1
        prediction = torch.where(is_coordinate & cut_off, prediction.detach(), prediction)
        terms = loss_of(prediction, wanted)
        rows.append({"centre": terms[0].item(), "classes": terms[4].item()})
        return terms

    for _ in range(budget(60)):
        train_step(network, adam, watched, inputs, targets)
    return pd.DataFrame(rows)


faults = [(5e-4, True), (1.0, False), (5e-4, False), (1e-6, False)]
_, panels = plt.subplots(1, 4, figsize=(11, 3), sharey=True, layout="constrained")
for panel, letter, fault in zip(panels, "ABCD", faults, strict=True):
    curves_with(*fault).plot(
        ax=panel, logy=True, title=letter, xlabel="step", ylabel="term of the loss"
    )
plt.show()

# %% [markdown]
# <details><summary>Which is which</summary>
#
# In A one term falls and the other does not: its gradient is cut off. B leaps far above where it began: the rate is too
# high. C is healthy. In D nothing moves much: the rate is too low.
#
# </details>
#
# A fault in one term shows only if you log the terms apart. A fault in the rate shows in all of them.
#
# ## 3. Augmentation
#
# The cure for overfitting is more images. The cheapest come from **augmentation**: changing those that we have, at
# random and anew in every epoch. The paper scales and shifts each image by up to 20% of its size, and changes its
# saturation and exposure by up to a factor of 1.5. Darknet also flips it from left to right.
#
# This makes the training loss *worse*, since the task is harder. It is done for the sake of new images.
#
# In classification, the label survives all this. In detection, **the boxes must move with the image**, and the target
# is encoded afterwards.
#
# **Predict, then move the sliders.** Which of the controls change the target? How far must you shift before the dog
# belongs to another cell? What happens when the car leaves the image?

# %%
image, truth = labelled_photo("dog")
explore.augmentation(image, truth, yolo_teach.data.voc.VOC_CLASSES)

# %% [markdown]
# Colour leaves the target alone, and everything else changes it. A shift of a seventh of the image hands an object to
# the next cell. That matters most to the paper's network: its last layer has separate weights for each cell, so a
# corner cell learns about dogs only if dogs are sometimes centred there.
#
# A box that is partly outside is cut off at the edge. Once only a sliver is left it is dropped, since we should not
# teach the network that a bumper is a car.
#
# ### Exercise: flip (4 minutes)
#
# In a flipped image, $x$ becomes $1 - x$. **On paper**, the box $(0.1, 0.2, 0.4, 0.7)$ becomes $(0.6, 0.2, 0.9, 0.7)$.
# Look closely at where the 0.6 came from.


# %%
def mirror_boxes(unit_boxes: torch.Tensor) -> torch.Tensor:
    """Normalised corners [K, 4], in the image once it is flipped from left to right."""
    # BEGIN SOLUTION
    x1, y1, x2, y2 = unit_boxes.unbind(dim=-1)
    return torch.stack([1 - x2, y1, 1 - x1, y2], dim=-1)
    # END SOLUTION


check(mirror_boxes)

# %% [markdown]
# <details><summary>Hint 1: the edges swap</summary>
#
# The new left edge comes from the old *right* edge.
#
# </details>
# <details><summary>Hint 2: the code</summary>
#
# `x1, y1, x2, y2 = unit_boxes.unbind(dim=-1)`, and then `torch.stack([...], dim=-1)`.
#
# </details>
#
# ### Exercise: zoom and shift (8 minutes)
#
# We zoom about the middle of the image, and then shift. Each corner $p$ goes to
#
# $$p' = (p - 0.5) \cdot \text{zoom} + 0.5 + \text{shift}.$$
#
# **On paper.** With a zoom of 2 and a shift of $(0.1, 0)$, the box $(0.4, 0.4, 0.6, 0.7)$ goes to
# $(0.4, 0.3, 0.8, 0.9)$.


# %%
def move_boxes(
    unit_boxes: torch.Tensor, zoom: float, shift: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Zoom corners [K, 4] about the middle, shift them by (x, y), and clamp them to 0..1.

    Also returns booleans [K]: whether over 30% of the moved box's area is still in the image.
    """
    # BEGIN SOLUTION
    moved = (unit_boxes - 0.5) * zoom + 0.5 + shift.repeat(2)
    visible = moved.clamp(0, 1)
    whole_area = (moved[:, 2:] - moved[:, :2]).prod(dim=-1)
    visible_area = (visible[:, 2:] - visible[:, :2]).prod(dim=-1)
    return visible, visible_area > 0.3 * whole_area
    # END SOLUTION


check(move_boxes)

# %% [markdown]
# <details><summary>Hint 1: both corners at once</summary>
#
# `shift.repeat(2)` is x, y, x, y, so the formula applies to the whole tensor.
#
# </details>
# <details><summary>Hint 2: two areas</summary>
#
# Keep `moved` and `moved.clamp(0, 1)` apart. The area of either is `(b[:, 2:] - b[:, :2]).prod(dim=-1)`.
#
# </details>
#
# ### Exercise: augment an example (8 minutes)
#
# `move_image` does the same to the image. It works backwards: for each new place, it solves the formula for $p$, and
# copies what was there. It does not care what the channels mean, so it also moves a *feature map*. That will let us run
# a frozen backbone once for each image, and still augment anew in every epoch. It is an approximation: the features of
# a flipped photo are not quite the flipped features.
#
# Now keep the three in step: the image `[channels, side, side]`, its boxes `[K, 4]` and their labels `[K]`. Flip first,
# if `flip` is true. Then zoom and shift, and drop the objects that have left.

# %%
mirror_boxes, move_boxes = use("mirror_boxes"), use("move_boxes")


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
    # BEGIN SOLUTION
    if flip:
        image = image.flip(-1)
        unit_boxes = mirror_boxes(unit_boxes)
    unit_boxes, in_view = move_boxes(unit_boxes, zoom, shift)
    return move_image(image, zoom, shift), unit_boxes[in_view], labels[in_view]
    # END SOLUTION


check(augment)

# %% [markdown]
# <details><summary>Hint 1: the flip</summary>
#
# `image.flip(-1)` reverses the last axis, which runs from left to right.
#
# </details>
# <details><summary>Hint 2: what is left</summary>
#
# `move_boxes` also returns a mask. Select both the boxes and the labels with it.
#
# </details>
#
# Always *look* at augmented data. If the boxes sit on their objects, the image and its ground truth agree.

# %%
augment, to_unit = use("augment"), use("to_unit")
pixels, boxes = to_tensor(image.resize((280, 280))), to_unit(truth.boxes, *image.size)

changes = [(1, [0, 0], True), (0.7, [0.1, 0.1], False), (1.4, [0.2, -0.1], False)]
drawings = []
for zoom, shift, flip in changes:
    moved, kept, _ = augment(pixels, boxes, truth.labels, zoom, torch.tensor(shift), flip)
    drawings.append(draw_boxes(to_pil_image(moved), {"ground truth": 280 * kept}, 280))
show_row(drawings, ["flipped", "zoomed out", "zoomed in: the car has left"], 250)

# %% [markdown]
# ## 4. The schedule
#
# No single learning rate suits a whole run. Large steps make quick progress but never settle; small steps settle but
# get nowhere. So the rate follows a **schedule**. The paper trains for about 135 epochs, in batches of 64, by
# stochastic gradient descent with a momentum of 0.9 and a weight decay of 0.0005. **Momentum** carries 0.9 of each step
# over into the next, which smooths out the noise of single batches. **Weight decay** shrinks every weight a little at
# each step, against overfitting. The rates are:
#
# | Epochs, from 0 | Rate | Why |
# |---|---|---|
# | 0 up to 5 | rising evenly from 0.001 to 0.01 | **warm-up**: the authors found that starting at the full rate often diverges |
# | 5 up to 75 | 0.01 | progress |
# | 75 up to 105 | 0.001 | settling |
# | from 105 | 0.0001 | the last polish |
#
# The paper does not say how long its warm-up lasts; five epochs is our choice. Today one would use an optimiser such as
# **AdamW**, which scales each weight's step for itself, and let the rate fall smoothly to 0.
#
# **Predict, then move the sliders.** The last 60 epochs are nearly half the paper's run. What fraction of the sum of
# all its rates do they make up?

# %%
explore.schedule()

# %% [markdown]
# Under 5%. Those epochs let the weights come to rest. So do not judge a run while its rate is still high, and to train
# for less time, shrink the whole schedule instead of stopping it early.
#
# ### Optional exercise: the paper's rate (4 minutes)


# %%
def paper_rate(epoch: float) -> float:
    """The learning rate after so many epochs. At 2.5 it is halfway through the warm-up."""
    # BEGIN SOLUTION
    if epoch < 5:
        return 0.001 + 0.009 * epoch / 5
    return 0.01 if epoch < 75 else 0.001 if epoch < 105 else 0.0001
    # END SOLUTION


check(paper_rate)

# %% [markdown]
# <details><summary>Hint 1: the warm-up</summary>
#
# It starts at 0.001 and gains 0.009 over five epochs.
#
# </details>
# <details><summary>Hint 2: the rest</summary>
#
# Three more cases, with `epoch < 75` and `epoch < 105`.
#
# </details>
#
# ## 5. The training loop
#
# In PyTorch a **scheduler** sets the optimiser's rate. Ours counts batches, so call `scheduler.step()` once after each.
#
# A network also has two modes. In `network.train()`, dropout is on, and batch norm uses the batch's own mean. In
# `network.eval()`, dropout is off, and batch norm uses the averages that it kept during training. Anything that looks
# at the network between epochs leaves it in the second mode, so begin each epoch by setting the first.
#
# ### Exercise: an epoch (7 minutes)


# %%
def train_epoch(network: nn.Module, optimizer, scheduler, loss_of, loader) -> float:
    """Train on each (inputs, targets) of the loader, and return the mean of the batches' losses."""
    # BEGIN SOLUTION
    network.train()
    losses = []
    for inputs, targets in loader:
        losses.append(train_step(network, optimizer, loss_of, inputs, targets))
        scheduler.step()
    return sum(losses) / len(losses)
    # END SOLUTION


check(train_epoch)

# %% [markdown]
# <details><summary>Hint 1: the loop</summary>
#
# After `network.train()`, loop with `for inputs, targets in loader:`, and call your `train_step` on each.
#
# </details>
# <details><summary>Hint 2: the rest</summary>
#
# Step the scheduler inside the loop. Collect the losses in a list, and return their mean.
#
# </details>
#
# Two short functions join your parts. Read them: there is nothing else. `OneCycleLR` is the scheduler: the rate climbs
# to 0.003 over the first tenth of the run, and then falls to almost 0. The run takes about a minute on two CPU cores.

# %%
train_epoch = use("train_epoch")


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


random.seed(0)
head = new_head()
fit(head, train, 7, 2, 3, epochs=budget(8))
show_detections(head, val)

# %% [markdown]
# Those are images that it has never seen. **Every line that trained this detector is in front of you, and the hard ones
# are yours.** Lesson 08 scores it, and then puts your code on real photos.
#
# ## 6. What a long run needs
#
# A run of hours needs some housekeeping. It should save **checkpoints**, so that it can resume after an interruption.
# It should score a **validation set** as it goes, with the mAP of lesson 04. And it should log each term of the loss,
# since their sum hides much. `yolo_teach.train` is your loop with those added, and it can use **your** encoder and
# loss. Its settings are a **recipe**. Most of our recipes for photos use Muon, a newer optimiser, in place of AdamW.
#
# Here it trains the paper's own architecture in miniature, fully connected layers and all, from random weights. That
# takes about 2 minutes. **Predict:** will all five terms fall?

# %%
shapes = get_data("shapes", "train")
detector, curves = yolo_teach.create("shapes", shapes.classes), live_curves()
recipe = replace(RECIPES["shapes"], epochs=budget(6))
mine = {"encode": encode, "loss": yolo_loss}

curves(yolo_teach.train(detector, shapes, recipe, "runs/my-small-yolo", on_epoch=curves, **mine))
print("On images that it never saw:", yolo_teach.evaluate(detector, get_data("shapes", "val")))

# %% [markdown]
# The *no-object* term **rises**. A new network gives every box a confidence near 0, which is all that this term wants.
# As the boxes improve, the object term asks for higher confidences, and some of that spills over to other predictors.
# The object term itself falls slowly, since its target, the IoU, keeps moving up. So a term that rises is no alarm. The
# validation score is what to watch.
#
# If you interrupt the cell and run it again, it resumes. To try other settings, give the run another folder. To click
# through its cells, run `python start.py app --model my-notebooks/runs/my-small-yolo` in the project's folder.
#
# | When a run goes wrong, and you see | Suspect |
# |---|---|
# | the loss shoots up, or is NaN | too high a rate, or too short a warm-up |
# | it cannot overfit one batch | a bug: look at the targets, and at the augmented boxes |
# | the loss falls, but no boxes show | too early: confidences start near 0, so lower the threshold and look again |
# | the loss falls, but the validation score does too | overfitting: more augmentation, more data, or a pretrained backbone |
# | both stall while the rate is still high | nothing yet: wait for the rate to fall |
#
# ## 7. What pretraining is worth
#
# Shapes can be learned from random weights in minutes. Photos are far more varied, and VOC2007's training set has only
# 2,501 of them. So detectors, the paper's included, start from a backbone that has learned elsewhere.
#
# Here is an ablation of that choice. Your head was trained twice, on the same images and with the same recipe. The
# frozen backbone differs, and with it the shape of the map that the head reads.
#
# | Model | Backbone | It learned from |
# |---|---|---|
# | `voc-resnet18` | ResNet-18, with 11 million weights | ImageNet's 1.3 million images and their classes, as the paper's network did |
# | `one-stage` | DINOv2, with 22 million | 142 million images, with no labels |
#
# **Predict** the gap in mAP. For comparison, the paper's YOLO gains 3 points by swapping its backbone for VGG-16. With
# real data on, the next cell scores both on VOC2007 val, which takes about 10 minutes on two CPU cores.

# %%
REAL_DATA = False  # True downloads PASCAL VOC2007, 0.9 GB

detectors = {name: yolo_teach.load(name) for name in ("voc-resnet18", "one-stage")}
photo = yolo_teach.photo("person")
drawings = [draw_detections(photo, each(photo), 480) for each in detectors.values()]
show_row(drawings, list(detectors), 300)
if is_on(REAL_DATA):
    for name, each in detectors.items():
        print(f"{name:<13}", get_results(each, get_data("voc2007", "val")).score())

# %% [markdown]
# ResNet-18 gives 46.0 mAP, and DINOv2 68.5. That gap is over five times the one between one stage and two in lesson 02.
# The two backbones also differ in their architecture, their size and their maps' resolution, so this does not say
# *which* of those matters. It does say that the backbone alone can move a score by over 20 points. Remember that
# whenever a paper compares detectors with different backbones.
#
# What if your network has no pretrained weights, as Fast YOLO has none? You can pretrain it as a classifier, as the
# paper does, but the paper had a million labelled images for that. Or a network that has already learned can teach it.
# In **distillation**, a *student* is trained to predict what a *teacher* computes.

# %%
diagram("distillation")

# %% [markdown]
# A class label says one thing about an object. The teacher's map says 384 things about every patch, and any image will
# do.
#
# We trained the small Fast YOLO of lesson 05 three times, for the same 20 epochs on VOC2007 train. Only its first
# weights differed: they were random; or from a classifier of the objects in those same images; or from distillation on
# those same images. None of the three saw any other image.
#
# **Predict** their order, and how the best will compare with a large network that was pretrained on ImageNet. These
# runs take hours, so here are our results, each from one seed.
#
# | Network | Its early layers learned from | mAP on VOC2007 val |
# |---|---|---|
# | small Fast YOLO | nothing: random weights | 9.2 |
# | the same | 6,301 cut-out objects and their classes | 13.5 |
# | the same | DINOv2's features of the 2,501 images | 23.5 |
# | YOLO VGG-16, at half the paper's input and with a quarter of its head's width | ImageNet, and then frozen | 31.2 |
# | your head, on ResNet-18 | ImageNet, and then frozen | 46.0 |
# | your head, on DINOv2 | 142 million images, and then frozen | 68.5 |
#
# **The first three rows are an ablation.** With one network and one recipe for detection, the starting weights alone
# take the score from 9 to over 23. Pretraining is also more training, and the distillation had over twice as many steps
# as the classifier. So the rows say what each start was worth, and not which method is better at equal cost. Forty more
# epochs of detection took the third row only to 24.6, though its training loss fell by a quarter. It had begun to
# overfit.
#
# **The other rows are no ablation,** since the network, the head and the input size change too. But every one that
# brings in what was learned from a million images beats all that do not. That is why the paper spends a week on
# ImageNet before it sees a bounding box, and why nobody trains a detector on a few thousand photos from random weights.
#
# ## 8. The paper's networks, on a GPU
#
# With a GPU you can train the two networks of lesson 05 at full size, with **your** encoder and loss. They train on the
# 5,011 images of VOC2007 trainval, and are scored on VOC2007 test. In Colab you have a GPU already, if one was free.
#
# **We have not run this part on a GPU, so we promise no time and no score.** The progress bar will give you an estimate
# after a minute. The paper had three times as many labelled images, so expect to stay below its 52.7 and 63.4.
#
# | | Starts from | Space for its runs, estimated |
# |---|---|---|
# | Fast YOLO | distillation from DINOv2, on the same images | 2 GB |
# | YOLO | Darknet's 20 convolutions, pretrained on ImageNet (90 MB) | 7 GB |
#
# Both get batch norm, and 60 epochs of AdamW. For the paper's optimiser and 135 epochs, use `RECIPES["paper"]`.
#
# Colab takes its machine back after some hours, with all its files. So there, the runs go to your **Google Drive**.
# Drive keeps a replaced file in its trash, where it still takes space, so large runs are saved only halfway and at the
# end. After a disconnect, run the notebook again: training goes on from its last checkpoint.

# %%
from yolo_teach.zoo import create_student, start_from

GPU = False  # True downloads VOC2007, 0.9 GB, and needs 5 GB more for temporary files

if is_on(GPU, "GPU"):
    assert torch.cuda.is_available() or torch.mps.is_available(), "PyTorch finds no GPU here."
    trainval, test = get_data("voc2007", "trainval"), get_data("voc2007", "test")
    # Saving 272 million weights takes a while, so we score and save at every third epoch.
    long_recipe = replace(RECIPES["modern"], epochs=budget(60), holdout=0.05, check_every=3)

# %%
if is_on(GPU, "GPU"):
    student = create_student("fast-yolo", trainval.classes, batch_norm=True)
    distil = replace(RECIPES["distil"], epochs=budget(40))
    yolo_teach.train(student, trainval, distil, "runs/student", on_epoch=live_curves())

    fast = yolo_teach.create("fast-yolo", batch_norm=True)
    start_from(fast, "runs/student")
    yolo_teach.train(fast, trainval, long_recipe, "runs/my-fast", on_epoch=live_curves(), **mine)
    print("Fast YOLO on VOC2007 test:", yolo_teach.evaluate(fast, test))

# %%
if is_on(GPU, "GPU"):
    full = yolo_teach.create("yolov1", batch_norm=True)
    start_from(full, "darknet-imagenet")
    # If the GPU runs out of memory, add micro_batch=16. The parts' gradients add up.
    yolo_teach.train(full, trainval, long_recipe, "runs/my-full", on_epoch=live_curves(), **mine)
    print("YOLO on VOC2007 test:", yolo_teach.evaluate(full, test))

# %% [markdown]
# ## What you have disproved
#
# | One often reads | You saw |
# |---|---|
# | A low training loss means a good detector. | Eight images were learned by heart, and little else was. |
# | The learning rate only trades time for care. | Too high a rate diverges. |
# | Augmentation raises training accuracy. | It makes training harder, for the sake of new images. |
# | A rising loss term means a bug. | The terms pull against each other, and one target moves. |
# | A detector's score is the merit of its architecture. | One network scored 9 or 23, according to its first weights. |
#
# ## Recall
#
# <details><summary>1. With 6,400 images, batches of 64 and 10 epochs, how many updates are there?</summary>
#
# 100 in each epoch, so 1,000.
#
# </details>
# <details><summary>2. Why augment the boxes and then encode, instead of augmenting the target tensor?</summary>
#
# A moved object may belong to another cell, and has new numbers within that cell. An object that lost its cell may now
# have one. Only the boxes hold what it takes to work those out.
#
# </details>
# <details><summary>3. You forget zero_grad. Does PyTorch complain?</summary>
#
# No. Each step then uses the sum of all the gradients so far, and training soon goes astray.
#
# </details>
# <details><summary>4. Why must the validation images stay out of distillation, although it uses no labels?</summary>
#
# The student would learn the teacher's features for those very images, and so do better on them than on new ones.
#
# </details>
#
# ## Read next
#
# `yolo_teach/training/step.py` is your training step, `yolo_teach/training/loop.py` the rest, and
# `yolo_teach/training/distillation.py` the teacher and its student. `yolo_teach/presets/recipes.py` has the settings,
# and `docs/benchmarks.md` the commands for section 7's table. We have been quoting mAP for four lessons now; lesson 08
# finally builds it.

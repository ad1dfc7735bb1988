# %% [markdown]
# # 07 · Training
#
# **On the left is a network with random weights. On the right is the same network a few minutes later. What has to
# happen in between, and how do you know that it is going well?**

# %% tags=["opening"]
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import torch
import yolo_teach
from yolo_teach.data.shapes import Shapes
from yolo_teach.lessons import (
    budget,
    check,
    get_data,
    get_results,
    is_on,
    labelled_photo,
    live_curves,
    show,
    show_row,
    use,
)
from yolo_teach.lessons.explorers import training as explore
from yolo_teach.plots import draw_detections, draw_step
from yolo_teach.presets import RECIPES

scene, _ = Shapes(count=(3, 3)).draw(4)
trained = yolo_teach.load("shapes")
looks = [each.look(scene) for each in (yolo_teach.create("shapes", trained.classes), trained)]
show_row([draw_step(scene, each, "All boxes")[0] for each in looks], ["before", "after"], 320)

# %% [markdown]
# You have a network, an encoder and a loss. In about **75 minutes**, some of it spent watching curves, you will be able
# to
#
# - write a training step, and prove on one batch that everything is wired up;
# - augment a picture together with its boxes;
# - explain the paper's learning-rate schedule;
# - train a detector from random weights with your own encoder and loss;
# - train on real photos, on a laptop or on a GPU, and resume after an interruption.
#
# ## 1. One step
#
# A **batch** is the pictures that go into one update of the weights, and an **epoch** is one pass over all the
# pictures. For each batch we do four things:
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


# %%
def train_step(network, optimizer, loss_of, inputs: torch.Tensor, targets: torch.Tensor) -> float:
    """Update the network once, and return the loss as a Python float.

    `loss_of(prediction, targets)` gives a tensor of terms. The loss is their sum.
    """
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
# Before any long run, train on the same few pictures over and over. A network has more than enough weights to learn
# eight pictures by heart. If it cannot, something is broken: rows and columns are swapped, a gradient is cut off, or
# the rate is wrong. This test takes seconds, and finding the same bug in a real run takes hours.
#
# Our network is Fast YOLO in miniature: far fewer filters, batch norm, and only three pools, for pictures of 56 pixels.
# The encoder and the loss are yours, if they passed their checks. This takes a few seconds.
#
# **Predict:** once it has these eight pictures right, what will it do on eight new ones?

# %%
from yolo_teach.inference.model import to_input

train_step, encode, yolo_loss, to_unit = (
    use("train_step"),
    use("encode"),
    use("yolo_loss"),
    use("to_unit"),
)
train, val = get_data("shapes", "train"), get_data("shapes", "val")
eight, others = replace(train, samples=train.samples[:8]), replace(val, samples=val.samples[:8])

detector = yolo_teach.create("shapes", train.classes, device="cpu")
pixels = torch.stack(
    [to_input(yolo_teach.read_picture(each.path), detector.network.design) for each in eight]
)
targets = torch.stack(
    [encode(to_unit(each.truth.boxes, *each.size), each.truth.labels, 7, 2, 3) for each in eight]
)


def loss_of(prediction, targets):
    return yolo_loss(prediction, targets, 2, 5.0, 0.5)


optimizer = torch.optim.Adam(detector.network.parameters(), lr=2e-4)
losses = [
    train_step(detector.network.train(), optimizer, loss_of, pixels, targets)
    for _ in range(budget(120))
]

pd.Series(losses).plot(
    logy=True,
    figsize=(7, 2.8),
    title="The same batch, again and again",
    xlabel="step",
    ylabel="loss",
    grid=True,
)
plt.show()
for name, part in (("trained on", eight), ("new", others)):
    print(f"{name}: {yolo_teach.evaluate(detector, part)}")
    scenes = [yolo_teach.read_picture(each.path) for each in part.samples[:6]]
    show_row([draw_detections(each, detector(each), 150) for each in scenes], height=150)

# %% [markdown]
# It is perfect on the pictures that it knows, and useless on the others. That is **overfitting** in its purest form,
# and here it is good news: the machinery works. It also shows why a score on training pictures says nothing about a
# detector.
#
# ## 3. Augmentation
#
# The cure for overfitting is more pictures. The cheapest come from changing those we have, at random and anew in every
# epoch. The paper scales and shifts each picture by up to 20% of its size, and changes its saturation and exposure by
# up to a factor of 1.5. Darknet also mirrors it.
#
# This makes the training loss *worse*, since the task is harder. What it improves is the score on new pictures.
#
# In classification, the label survives all this. In detection, **the boxes must move with the picture**, and the target
# is encoded afterwards.
#
# **Predict, then move the sliders.** Which of the controls change the target? How far must you shift before the dog has
# another owner? What happens when the car leaves the picture?

# %%
picture, truth = labelled_photo("dog")
explore.augmentation(picture, truth, yolo_teach.data.voc.VOC_CLASSES)

# %% [markdown]
# <details><summary>What you should have seen</summary>
#
# Colour leaves the target alone. Everything else changes it, and a shift of a seventh of the picture always changes the
# owner, as long as the box stays inside. That is especially valuable for YOLOv1: its last layer has separate weights
# for each cell, so a corner cell learns about dogs only if dogs are sometimes centred there.
#
# A box that is partly outside is cut off at the edge. Once only a sliver is left it is dropped, since we should not
# teach the network that a bumper is a car.
#
# </details>
#
# ### Exercise: mirror (5 minutes)
#
# In a mirror, $x$ becomes $1 - x$. **On paper**, the box $(0.1, 0.2, 0.4, 0.7)$ becomes $(0.6, 0.2, 0.9, 0.7)$. Look
# closely at where the 0.6 came from.


# %%
def mirror_boxes(unit_boxes: torch.Tensor) -> torch.Tensor:
    """unit_boxes: [K, 4] corners.
    Returns the boxes [K, 4] in the picture mirrored left to right.
    """
    # BEGIN SOLUTION
    x1, y1, x2, y2 = unit_boxes.unbind(dim=-1)
    return torch.stack([1 - x2, y1, 1 - x1, y2], dim=-1)
    # END SOLUTION


check(mirror_boxes)

# %% [markdown]
# <details><summary>Hint 1: the edges swap</summary>
#
# The new left edge is the mirror image of the old *right* edge.
#
# </details>
# <details><summary>Hint 2: the code</summary>
#
# `x1, y1, x2, y2 = unit_boxes.unbind(dim=-1)`, and then `torch.stack([...], dim=-1)`.
#
# </details>
#
# ### Exercise: zoom and shift (10 minutes)
#
# We zoom about the middle of the picture, and then shift. Each corner $p$ goes to
#
# $$p' = (p - 0.5) \cdot \text{zoom} + 0.5 + \text{shift}.$$
#
# **On paper.** With a zoom of 2 and a shift of $(0.1, 0)$, the box $(0.4, 0.4, 0.6, 0.7)$ goes to
# $(0.4, 0.3, 0.8, 0.9)$.


# %%
def move_boxes(
    unit_boxes: torch.Tensor, zoom: float, shift: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """unit_boxes: [K, 4] corners.  shift: [2] along x and y.

    Returns all the moved boxes [K, 4], cut off at 0 and 1; and booleans [K] that say for which of
    them
    more than 30% of the moved box's area is still in the picture.
    """
    # BEGIN SOLUTION
    moved = (unit_boxes - 0.5) * zoom + 0.5 + shift.repeat(2)
    visible = moved.clamp(0, 1)
    whole_area, visible_area = (
        (each[:, 2:] - each[:, :2]).prod(dim=-1) for each in (moved, visible)
    )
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
# Always *look* at augmented data. Here the library moves the pixels and your functions move the boxes. If the boxes sit
# on their objects, the two agree.

# %%
from torchvision.transforms.functional import to_pil_image, to_tensor
from yolo_teach.data.augment import Augmentation
from yolo_teach.plots import draw_boxes

mirror_boxes, move_boxes = use("mirror_boxes"), use("move_boxes")
views = Augmentation(zoom=1.4, shift=0.25, flip=True, colour=1.5).draw(
    4, torch.Generator().manual_seed(1)
)
changed = views.move(views.recolour(to_tensor(picture.resize((320, 240))).expand(4, -1, -1, -1)))

drawings = []
for image, (across, zoom), shift in zip(changed, views.scale.tolist(), views.shift, strict=True):
    boxes = to_unit(truth.boxes, *picture.size)
    boxes, in_view = move_boxes(mirror_boxes(boxes) if across < 0 else boxes, zoom, shift)
    drawings.append(
        draw_boxes(
            to_pil_image(image), {"yours": boxes[in_view] * torch.tensor([320, 240] * 2)}, 320
        )
    )
show_row(drawings, height=180)

# %% [markdown]
# ## 4. The schedule
#
# No single learning rate suits a whole run. Large steps make quick progress but never settle; small steps settle but
# get nowhere. The paper trains for about 135 epochs, in batches of 64, by gradient descent with a momentum of 0.9 and a
# weight decay of 0.0005. *Momentum* carries 0.9 of each step over into the next, which smooths out the noise of single
# batches. *Weight decay* shrinks every weight a little at each step, against overfitting. The rates are:
#
# | Epochs, from 0 | Rate | Why |
# |---|---|---|
# | 0 up to 5 | rising evenly from 0.001 to 0.01 | **warm-up**: the first gradients are huge, and at the full rate the run often diverges |
# | 5 up to 75 | 0.01 | progress |
# | 75 up to 105 | 0.001 | settling |
# | from 105 | 0.0001 | the last polish |
#
# The paper does not say how long its warm-up lasts; five epochs is our choice. Our own recipes use newer optimisers,
# AdamW and Muon, which scale each step for themselves, and let the rate fall in a straight line to 0.
#
# **Predict, then move the sliders.** The last 60 epochs are nearly half the paper's run. What share of the distance
# that the weights can travel do they make up?

# %%
explore.schedule()

# %% [markdown]
# <details><summary>What you should have seen</summary>
#
# Under 5%. They do not take the weights anywhere new. They let them come to rest, and scores often jump just after each
# drop. So never judge a run while its rate is still high, and to train for less time, shrink the whole schedule instead
# of stopping it early.
#
# </details>
#
# ### Exercise: the paper's rate (5 minutes)


# %%
def paper_rate(epoch: float) -> float:
    """The learning rate after so many epochs, by the table above.
    At 2.5 it is halfway through the warm-up.
    """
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
# Is the warm-up needed? Let us run the paper's optimiser on our one batch, calling ten steps an epoch: once with the
# warm-up, and once starting at the full rate. The rate that a network can bear depends on the network, and our small
# one needs 0.3 times the paper's.

# %%
paper_rate, curves = use("paper_rate"), {}

for name, rate_at in (
    ("with warm-up", paper_rate),
    ("full rate from the start", lambda epoch: paper_rate(max(epoch, 5))),
):
    network = yolo_teach.create("shapes", train.classes, device="cpu").network.train()
    optimizer, curves[name] = torch.optim.SGD(network.parameters(), lr=1, momentum=0.9), []
    for step in range(budget(100)):
        optimizer.param_groups[0]["lr"] = 0.3 * rate_at(step / 10)
        curves[name].append(train_step(network, optimizer, loss_of, pixels, targets))
        if not curves[name][-1] < 1e4:
            print(f"{name}: diverged at step {step}")
            break

pd.DataFrame({name: pd.Series(each) for name, each in curves.items()}).plot(
    logy=True,
    ylim=(1e-5, 1e4),
    figsize=(7, 3),
    title="Warm-up, on one batch",
    xlabel="step",
    ylabel="loss",
    grid=True,
)
plt.show()

# %% [markdown]
# From step 50 on, both would have the very same rate. The network can bear it then, and could not at the start, when
# its errors and so its gradients were at their largest.
#
# ## 5. Train a detector
#
# Now for a real run, on 6,000 generated pictures, from random weights. `yolo_teach.train` is your `train_step` in a
# loop, with the housekeeping that a long run needs: it augments each batch, follows the schedule, scores some held-out
# pictures after each epoch, and saves. We hand it **your** encoder and **your** loss.
#
# It takes about 3 minutes on two CPU cores, and should reach about 87 mAP. While it runs, watch the five terms:
#
# - Which falls first?
# - Does any of them *rise* for a while? Think about what its target is.

# %%
RUNS = Path("runs")  # each run gets a folder in here

detector, curves = yolo_teach.create("shapes", train.classes), live_curves()
recipe = replace(RECIPES["shapes"], epochs=budget(10))
history = yolo_teach.train(
    detector, train, recipe, RUNS / "my-shapes", encode=encode, loss=yolo_loss, on_epoch=curves
)
curves(history)

# %%
print("On pictures that played no part in training:", yolo_teach.evaluate(detector, val))
scenes = [yolo_teach.read_picture(each.path) for each in val.samples[:6]]
show_row([draw_detections(each, detector(each), 150) for each in scenes], height=150)

# %% [markdown]
# <details><summary>What you should have seen</summary>
#
# The centre and class terms start highest and fall fastest. The *no-object* term **rises**. A new network gives every
# box a confidence near 0, which that term loves. As the boxes improve, the object term asks for higher confidences, and
# some of that spills over to the losing boxes and the neighbouring cells. The object term itself falls slowly, since
# its target, the IoU, keeps moving up. So a term that rises is no alarm. The held-out score is what to watch.
#
# </details>
#
# That detector is yours: lesson 08 will score it with your own code. Its folder holds `best.safetensors` to use,
# `last.safetensors` to go on from, and `log.csv`. If you interrupt the cell and run it again, it **resumes** from the
# last finished epoch; once the run is complete, it returns at once. To try other settings, give the run another folder.
#
# To click through its cells, run `python start.py app --model my-notebooks/runs/my-shapes` in the project's folder.
#
# ## 6. Real photos, on a laptop
#
# Photos are far harder than shapes, and a laptop cannot pretrain on ImageNet. So we do as in lesson 01: take a frozen
# backbone, compute its features once, and train a small head. The grid, the encoder and the loss are the very same.
# Zooms, shifts and mirrors are applied to the stored feature maps instead of the pixels.
#
# This is how `voc`, the detector of lesson 00, was made. To save time we take the recipe `voc-laptop`, with smaller
# pictures and a backbone that computes in 8 bits, and train for 6 epochs where `voc` had 70. On two CPU cores, the
# features take about 3 minutes, the epochs 2, and scoring on val another 3. Expect about 60 mAP.

# %%
REAL_DATA = False  # True downloads PASCAL VOC2007, 0.9 GB

if is_on(REAL_DATA):
    my_voc, curves = yolo_teach.create("voc-laptop"), live_curves()
    recipe = replace(RECIPES["voc-laptop"], epochs=budget(6), holdout=0.05)
    photos = get_data("voc2007", "train")
    curves(
        yolo_teach.train(
            my_voc, photos, recipe, RUNS / "my-voc", encode=encode, loss=yolo_loss, on_epoch=curves
        )
    )
    print("VOC2007 val:", get_results(my_voc, get_data("voc2007", "val")).score())
    show(draw_detections(picture, my_voc(picture)))

# %% [markdown]
# The curve comes from only about a hundred held-out pictures, so it is noisy and tends to flatter. The score on val is
# the one to report. Do not set it beside the paper's 63.4 without two warnings: our backbone has seen far more pictures
# than the paper's, and the paper scores on the test split.
#
# ## 7. The paper's networks, on a GPU
#
# With a GPU you can train the library's versions of the two networks of lesson 05, on the paper's own data: the train
# and val splits of VOC2007 and VOC2012 together, 16,551 pictures, scored on VOC2007 test. In Colab, this lesson has
# asked for a GPU from its start.
#
# **We have not run this part on a GPU, so we promise no time and no score.** Expect hours. The progress bar will give
# you an estimate after a minute.
#
# | | Starts from | Space for its run |
# |---|---|---|
# | Fast YOLO | random weights, since no pretrained ones are published. Expect it to stay well below the paper's 52.7. | 1.5 GB |
# | YOLO | Darknet's 20 convolutions, pretrained on ImageNet (90 MB) | 8 GB |
#
# Both get batch norm, which those pretrained weights need, and our `modern` recipe: 60 epochs of AdamW. For the paper's
# optimiser and 135 epochs, use `RECIPES["paper"]`.
#
# Colab takes its machine back after some hours, with all its files. So there, the runs go to your **Google Drive**, and
# need 8 GB of it. Drive keeps a replaced file in its trash, where it still takes space, so runs of this size are saved
# only halfway and at the end. After a disconnect, run the notebook's first two cells and this section again: the data
# is fetched anew, and training goes on from its last checkpoint. Afterwards, emptying the trash frees 5 GB.

# %%
from yolo_teach.zoo import start_from

# True downloads VOC2007 and VOC2012, 2.9 GB, and needs 10 GB more for temporary files
GPU = False

if is_on(GPU, "GPU"):
    assert torch.cuda.is_available() or torch.mps.is_available(), "PyTorch finds no GPU here."
    folder = Path("runs")
    trainval, test = get_data("voc2007+voc2012", "trainval"), get_data("voc2007", "test")
    # Saving 272 million weights takes a while, so we score and save at every third epoch.
    recipe = replace(RECIPES["modern"], epochs=budget(60), holdout=0.05, check_every=3)

# %%
if is_on(GPU, "GPU"):
    fast = yolo_teach.create("fast-yolo", batch_norm=True)
    yolo_teach.train(fast, trainval, recipe, folder / "fast-yolo", on_epoch=live_curves())
    print("Fast YOLO on VOC2007 test:", yolo_teach.evaluate(fast, test))

# %%
if is_on(GPU, "GPU"):
    full = yolo_teach.create("yolov1", batch_norm=True)
    start_from(full, "darknet-imagenet")
    # If the GPU runs out of memory, lower micro_batch. The batch stays 64: its parts' gradients add up.
    yolo_teach.train(
        full, trainval, recipe, folder / "yolov1", micro_batch=32, on_epoch=live_curves()
    )
    print("YOLO on VOC2007 test:", yolo_teach.evaluate(full, test))

# %% [markdown]
# ### When a run goes wrong
#
# | You see | Suspect |
# |---|---|
# | the loss shoots up, or is NaN | too high a rate, or too short a warm-up |
# | it cannot overfit one batch | a bug: look at the targets, and at the augmented boxes |
# | the loss falls, but no boxes show | too early: confidences start near 0, so lower the threshold and look again |
# | the loss falls, but the held-out score does too | overfitting: more augmentation, more data, or a pretrained backbone |
# | both stall while the rate is still high | nothing yet: wait for the rate to fall |
#
# ## What you have disproved
#
# | One often reads | You saw |
# |---|---|
# | A low training loss means a good detector. | Eight pictures were learned perfectly, and nothing else was. |
# | The learning rate only trades time for care. | Too high a rate diverges. |
# | Augmentation raises training accuracy. | It makes training harder, for the sake of new pictures. |
# | The batch size is the number of batches. | It is the number of pictures in one update. |
# | A run begins from the "last" checkpoint. | That *resumes* a run. A new one begins from random or pretrained weights. |
#
# ## Recall
#
# <details><summary>1. With 6,400 pictures, batches of 64 and 10 epochs, how many updates are there?</summary>
#
# 100 in each epoch, so 1,000.
#
# </details>
# <details><summary>2. Why augment the boxes and then encode, instead of augmenting the target tensor?</summary>
#
# A moved object may have a new owner, and new numbers within that cell. Only the boxes hold what it takes to work those
# out.
#
# </details>
# <details><summary>3. You forget zero_grad. Does PyTorch complain?</summary>
#
# No. Each step then uses the sum of all the gradients so far, and training soon goes astray.
#
# </details>
# <details><summary>4. Why does "best" not always mean "last"?</summary>
#
# A run can begin to overfit, so the held-out score chooses. But it can only choose among the epochs that were scored,
# and with few held-out pictures it chooses partly by luck.
#
# </details>
#
# ## Read next
#
# `yolo_teach/training/step.py` is your training step, and `loop.py` beside it the rest. `yolo_teach/presets/architectures.py` has the
# recipes. We have been quoting mAP for four lessons now; lesson 08 finally builds it.

# %% [markdown]
# # 06 · The loss
#
# **The network gave the tensor on the left, and should have given the one on the right. How wrong was it, as one number
# that gradient descent can use?**

# %% tags=["opening"]
import matplotlib.pyplot as plt
import pandas as pd
import torch
import yolo_teach
from yolo_teach.lessons import budget, check, diagram, get_data, labelled_photo, show_row, use
from yolo_teach.lessons.explorers import loss as explore
from yolo_teach.plots import draw_step, draw_truth

detector = yolo_teach.load("one-stage")
image, truth = labelled_photo("dog")
look = detector.look(image)
show_row(
    [draw_step(image, look, "All boxes")[0], draw_truth(image, truth, look.classes, S=7)],
    ["output", "target"],
    340,
)

# %% [markdown]
# The loss is the only way in which we tell a network what we want. Everything that YOLO does, well or badly, can be
# traced to a line of it. In about **100 minutes** you will be able to
#
# - say which box learns from which object;
# - write each of the five terms, and say what goes wrong without it;
# - explain the square roots and the two λs;
# - read from the gradient what each output is being told.
#
# Here is the paper's equation 3. It looks forbidding, but every term is the same thing: a squared error, switched on
# for some outputs and off for the rest. Hats mark the network's outputs; $i$ runs over the cells, and $j$ over a cell's
# boxes. $\hat{C}$ is the paper's letter for a confidence, and has nothing to do with the number of classes. $p(c)$ is
# the probability of class $c$, and the two $\lambda$s (lambdas) are fixed weights.

# %%
diagram("equation_3")

# %% [markdown]
# The switches $\mathbb{1}$ are **indicators**: 1 if a condition holds, and 0 if not. In code they are masks that we
# multiply by. We begin with them, since they are the only subtle part.
#
# ## 1. Who is responsible?
#
# A cell with an object has $B$ box predictors and one ground-truth box. If all were trained on it, they would become
# copies of each other. So only one is **responsible**: the one whose box has the highest IoU with the object *right
# now*.

# %%
diagram("responsible_predictor")

# %% [markdown]
# | Indicator | Is 1 for | Called, below |
# |---|---|---|
# | $\mathbb{1}_i^\text{obj}$ | a cell that holds an object's centre | `occupied` |
# | $\mathbb{1}_{ij}^\text{obj}$ | the responsible predictor of such a cell | `mask` |
# | $\mathbb{1}_{ij}^\text{noobj}$ | every other box | `1 - mask` |
#
# Early in training, it can happen that no box touches the object. Then all the IoUs are 0 and tell us nothing, as you
# saw in lesson 01. In that case Darknet takes the nearest box: the one with the least squared distance from the ground
# truth in $(c_x, c_y, w, h)$. Among equals, the first wins.
#
# **Predict, then move the sliders.** Box 0 is tall and box 1 is wide. Can box 1 win the object by being more confident?
# What does it take?

# %%
explore.responsibility()

# %% [markdown]
# Confidence plays no part. Only the shape of the object decides: wide objects go to box 1, and tall ones to box 0. The
# winner is then trained towards that object, so it becomes still likelier to win the next one like it. The paper's
# argument is that a small accidental difference grows in this way into **specialisation**, with no rule that says which
# predictor should take what.
#
# ### Exercise: responsibility (15 minutes)
#
# This runs for every cell of every training batch, so use masks and broadcasting, here and in the five terms. Python
# loops would make the training at the end many times slower.

# %%
iou, to_centre = use("iou"), use("to_centre")


def responsible(
    boxes: torch.Tensor, true_boxes: torch.Tensor, occupied: torch.Tensor
) -> torch.Tensor:
    """Floats [..., B]: 1 for the responsible predictor of each occupied cell, and 0 for the rest.

    boxes:      [..., B, 4] each cell's predicted corners
    true_boxes: [..., B, 4] its ground truth, B times over
    occupied:   [..., 1]    1.0 if it has an object, else 0.0
    """
    # BEGIN SOLUTION
    overlap = iou(boxes, true_boxes)  # [..., B]
    distance = ((to_centre(boxes) - to_centre(true_boxes)) ** 2).sum(dim=-1)
    any_touches = overlap.amax(dim=-1) > 0
    winner = torch.where(any_touches, overlap.argmax(dim=-1), distance.argmin(dim=-1))
    return torch.nn.functional.one_hot(winner, boxes.shape[-2]) * occupied
    # END SOLUTION


check(responsible)

# %% [markdown]
# <details><summary>Hint 1: the usual case</summary>
#
# `iou(boxes, true_boxes)` is `[..., B]`, and its `.argmax(dim=-1)` is each cell's winner.
#
# </details>
# <details><summary>Hint 2: from a winner to a mask</summary>
#
# `torch.nn.functional.one_hot(winner, B)` is `[..., B]`, with `B = boxes.shape[-2]`. Multiply it by `occupied`.
#
# </details>
# <details><summary>Hint 3: when nothing touches</summary>
#
# Compute `distance = ((to_centre(boxes) - to_centre(true_boxes)) ** 2).sum(dim=-1)`. Then choose with
# `torch.where(overlap.amax(dim=-1) > 0, overlap.argmax(dim=-1), distance.argmin(dim=-1))`.
#
# </details>
#
# Did the two predictors of `one-stage` specialise? It is the head that you wrote in lesson 05, in which both start
# alike but for their random weights. Here are their typical sizes in four photos, over the cells where either is
# confident.

# %%
tensors = torch.stack(
    [detector.look(yolo_teach.photo(name)).tensor for name in ("dog", "person", "horses", "eagle")]
)
predictors = tensors[..., :10].reshape(-1, 2, 5)
sizes = predictors[predictors[..., 4].amax(dim=1) > 0.1][..., 2:4] ** 2
pd.DataFrame(
    sizes.mean(dim=0).tolist(), index=["box 0", "box 1"], columns=["mean width", "mean height"]
).round(2)

# %% [markdown]
# In these cells predictor 1 draws the larger boxes, although nothing told it to. That fits the paper's argument. It is
# one run and four photos, though, and with another seed the roles could be swapped.
#
# ## 2. The centre term
#
# The responsible predictor is pulled towards the true centre. Both are measured within the cell, so an error of 1 is a
# whole cell.
#
# We write each term as a plain **sum** over whatever it is given, with no λ. The weights and the averaging come at the
# end, in one place.
#
# **On paper.** The ground truth is $(0.5, 0.5)$. Box 0 says $(0.9, 0.1)$ and box 1 says $(0.6, 0.3)$. Box 1 is
# responsible, so the term is $0.1^2 + 0.2^2 = 0.05$. Box 0's large error costs nothing.
#
# **Predict, then move the sliders.** If you double the distance between the dots, what happens to the term? Can the
# term be large while the box still fits well?

# %%
explore.centre_term()

# %% [markdown]
# It grows fourfold, so large errors get most of the attention. And yes: the dog is four cells tall, so being half a
# cell too high still leaves an IoU above 0.75, yet costs as much as it would for a tiny object, which it would miss
# entirely. The loss is only a stand-in for what we really want.
#
# ### Exercise: the centre term (5 minutes)


# %%
def centre_loss(
    coordinates: torch.Tensor, true_coordinates: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """The sum, from coordinates [..., B, 4] as x, y, √w, √h, and the responsible mask [..., B]."""
    # BEGIN SOLUTION
    errors = (coordinates[..., :2] - true_coordinates[..., :2]) ** 2
    return (mask * errors.sum(dim=-1)).sum()
    # END SOLUTION


check(centre_loss)

# %% [markdown]
# <details><summary>Hint 1: the errors</summary>
#
# `(coordinates[..., :2] - true_coordinates[..., :2]) ** 2` has the shape `[..., B, 2]`.
#
# </details>
# <details><summary>Hint 2: the mask</summary>
#
# Sum over the last axis first, to get `[..., B]`. Then multiply by the mask, and `.sum()` everything.
#
# </details>
#
# ## 3. The size term, and its square roots
#
# A box that is ten pixels too wide is fine around a bus and poor around a bottle. Plain squared error charges both the
# same. The paper's remedy is to compare square roots. The root is steep near 0 and flat further on, so the same error
# in $w$ is a larger error in $\sqrt{w}$ when the box is small.
#
# **On paper.** Two boxes are each 0.02 too wide. At $w = 0.1$ that costs
# $(\sqrt{0.12} - \sqrt{0.1})^2 \approx 0.00091$. At $w = 0.8$ it costs $(\sqrt{0.82} - \sqrt{0.8})^2 \approx 0.00012$.
#
# **Predict, then move the sliders.** The red curve is the damage to the IoU, squared like the others. Do the roots make
# the loss follow it?

# %%
explore.size_term()

# %% [markdown]
# Only partly. Without roots the ratio is 1; with them it is about 7; in IoU it is about 47. The paper itself says that
# the roots only *partially* address the problem, and small objects remain YOLOv1's weak spot. YOLOv4 will put IoU
# itself into the loss.
#
# There is a trap here, and much published code falls into it. The equation shows $\sqrt{\hat{w}}$, so it seems that you
# should take the root of an output. But an output can be negative, and its root is NaN; at 0, the root's slope is
# infinite. The paper and Darknet have the network **predict the root itself**. Your encoder has already put roots in
# the target.
#
# ### Exercise: the size term (3 minutes)


# %%
def size_loss(
    coordinates: torch.Tensor, true_coordinates: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """The sum, from the same inputs as `centre_loss`. They hold the roots already."""
    # BEGIN SOLUTION
    errors = (coordinates[..., 2:] - true_coordinates[..., 2:]) ** 2
    return (mask * errors.sum(dim=-1)).sum()
    # END SOLUTION


check(size_loss)

# %% [markdown]
# <details><summary>Hint 1: how many roots do you need?</summary>
#
# None. Both tensors hold roots already.
#
# </details>
# <details><summary>Hint 2: the code</summary>
#
# It is `centre_loss` with `[..., 2:]` in place of `[..., :2]`.
#
# </details>
#
# ## 4. The object term
#
# The responsible predictor's confidence is pulled towards that box's own IoU with the object. This is how confidence
# comes to mean what lesson 03 said it does. The target moves as training goes on: a box that fits better is asked to be
# more confident.
#
# **On paper.** The responsible predictor has an IoU of 0.6 and a confidence of 0.9. The term is $(0.9 - 0.6)^2 = 0.09$,
# and it pushes the confidence *down*, although an object is there.
#
# **Predict, then move the sliders.** Much tutorial code uses a target of 1 instead. What would a well-fitting box and a
# badly fitting one then learn to say? Why does NMS care?

# %%
explore.object_term()

# %% [markdown]
# With a target of 1, the cheapest confidence no longer depends on the fit. NMS keeps the box with the best score, so it
# could no longer prefer the box that fits best.
#
# The IoU is computed from the network's own box, so gradients could flow into it. They must not. If the confidence is
# 0.2 and the IoU 0.6, one way to shrink $(0.2 - 0.6)^2$ is to make the box *worse*. A target has to be a constant, and
# `.detach()` makes it one. The check looks at your gradients as well as your value.
#
# ### Exercise: the object term (5 minutes)


# %%
def object_loss(
    confidence: torch.Tensor, overlap: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """The sum. All three are [..., B]; `overlap` is each box's IoU with its cell's object."""
    # BEGIN SOLUTION
    return (mask * (confidence - overlap.detach()) ** 2).sum()
    # END SOLUTION


check(object_loss)

# %% [markdown]
# <details><summary>Hint 1: the target</summary>
#
# `overlap.detach()` has the same values, and passes no gradient back.
#
# </details>
# <details><summary>Hint 2: the code</summary>
#
# Square `confidence - overlap.detach()`, multiply by the mask, and sum.
#
# </details>
#
# ## 5. The no-object term
#
# Every box that is *not* responsible has its confidence pulled to 0. That means both boxes of each empty cell, and also
# the **loser** in an occupied cell. The paper leaves the second point vague, but Darknet is clear on it. Without it,
# nothing would discourage the loser from repeating the winner's claim.
#
# Only the confidence of these boxes is trained. Their coordinates have no target and may be anything.
#
# **On paper.** One cell is occupied, with the confidences 0.3 (loser) and 0.9 (responsible). One is empty, with 0.2 and
# 0.1. The term is $0.3^2 + 0.2^2 + 0.1^2 = 0.14$.
#
# With three objects in an image, this term has 95 boxes and the object term has 3. **Predict, then move the sliders.**
# A new network cannot yet tell them apart, so it gives all 98 the same confidence. Which value will it settle on?

# %%
explore.no_object_term()

# %% [markdown]
# Almost 0. The quickest way to lower the loss is to say "nothing here" everywhere, and the gradient from the empty
# cells drowns that from the objects. The paper reports that this can make training unstable. So it turns the term down,
# with $\lambda_\text{noobj} = 0.5$. That only softens the imbalance; and at a λ of 0, nothing at all would hold the
# confidences down.
#
# ### Exercise: the no-object term (3 minutes)


# %%
def no_object_loss(confidence: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """The sum. Both are [..., B]; `mask` is 1 for the responsible predictors, as before."""
    # BEGIN SOLUTION
    return ((1 - mask) * confidence**2).sum()
    # END SOLUTION


check(no_object_loss)

# %% [markdown]
# <details><summary>Hint 1: the other boxes</summary>
#
# `1 - mask` is 1 exactly where `mask` is 0.
#
# </details>
# <details><summary>Hint 2: the error</summary>
#
# The target is 0, so the squared error is `confidence**2`.
#
# </details>
#
# ## 6. The class term
#
# In an occupied cell, the $C$ class outputs are pulled towards the one-hot target: the true class to 1, and all the
# others to 0. This term belongs to the cell and not to a box, so its switch is `occupied`. There is no softmax and no
# cross-entropy: it is squared error, like the rest.
#
# **On paper.** For *cat, dog, horse* a dog's cell says $(0.1, 0.7, 0.2)$. The term is $0.1^2 + 0.3^2 + 0.2^2 = 0.14$.
#
# **Predict, then move the sliders.** Must the outputs add up to 1? What is the cheapest thing to say in an empty cell?

# %%
explore.class_term()

# %% [markdown]
# Nothing forces them to add up to 1, although the targets do. In an empty cell everything is free. That is exactly why
# these outputs mean Pr(class **given** an object): they are only ever corrected when there is one.
#
# ### Exercise: the class term (3 minutes)


# %%
def class_loss(
    class_probs: torch.Tensor, true_classes: torch.Tensor, occupied: torch.Tensor
) -> torch.Tensor:
    """The sum, from predicted and one-hot classes [..., C], and `occupied` [..., 1]."""
    # BEGIN SOLUTION
    return (occupied * (class_probs - true_classes) ** 2).sum()
    # END SOLUTION


check(class_loss)

# %% [markdown]
# <details><summary>Hint 1: the shapes</summary>
#
# `occupied` ends in an axis of 1, so it broadcasts over the classes.
#
# </details>
# <details><summary>Hint 2: the code</summary>
#
# `(occupied * (class_probs - true_classes) ** 2).sum()`
#
# </details>
#
# ## 7. All together
#
# Errors in coordinates are small numbers, and only a few boxes have them, yet they decide whether an object counts as
# found. So the paper turns both coordinate terms up, with $\lambda_\text{coord} = 5$. Finally we divide by the number
# of images $N$, so that a larger batch does not act as a larger learning rate.
#
# ### Exercise: the loss (20 minutes)
#
# `split` takes a tensor apart for you. Then:
#
# 1. Decode the predicted *and* the true coordinates into corners. IoU means nothing on $x, y, \sqrt{w}, \sqrt{h}$.
# 2. `occupied` is the target's confidence for box 0, kept as `[N, S, S, 1]`.
# 3. Find the mask, and each box's IoU.
# 4. Call your five terms, weigh them, stack them, and divide by $N$.

# %%
decode_boxes, responsible = use("decode_boxes"), use("responsible")
centre_loss, size_loss, class_loss = use("centre_loss"), use("size_loss"), use("class_loss")
object_loss, no_object_loss = use("object_loss"), use("no_object_loss")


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
    # BEGIN SOLUTION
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
    # END SOLUTION


check(yolo_loss)

# %% [markdown]
# <details><summary>Hint 1: the mask</summary>
#
# `boxes, true_boxes = decode_boxes(coordinates), decode_boxes(true_coordinates)`, then
# `occupied = true_confidence[..., :1]`, then `mask = responsible(boxes, true_boxes, occupied)`.
#
# </details>
# <details><summary>Hint 2: who gets what</summary>
#
# The centre and size terms take the *coordinates*, not the decoded boxes. The object term takes
# `iou(boxes, true_boxes)`.
#
# </details>
# <details><summary>Hint 3: the result</summary>
#
# Put the five terms in a list, with their λs, and return `torch.stack(terms) / len(prediction)`. `torch.tensor(terms)`
# would cut them off from their gradients.
#
# </details>
#
# **Predict, then move the sliders.** Which term is the largest for a network that knows nothing and says 0.5
# everywhere? And for the trained detector, on the dog photo? Set both λs to 1 to see the loss that the paper rejected.

# %%
explore.lambdas(look, truth)

# %% [markdown]
# For the network that says 0.5 everywhere, the no-object and class terms dwarf the rest, because they have so many
# outputs. After training, what remains is mostly about the few predictors that have an object. Do not read a term's
# *value* as its influence, though. Training follows the *gradient*, and the next section looks at that.
#
# ### Exercise: find the three bugs (8 minutes)
#
# You will read more detection code than you write. The function below has four of the five terms, for a list of $K$
# cells. It runs, and looks plausible. It also has three mistakes that are common in YOLO tutorials. Copy its body into
# `mended_loss`, and mend them. The check tells you how many are left.

# %%
from torch.nn.functional import one_hot


def tutorial_loss(coordinates, confidence, overlap, true_coordinates, occupied):
    mask = one_hot(overlap.argmax(dim=-1), overlap.shape[-1]) * occupied
    centre = (coordinates[..., :2] - true_coordinates[..., :2]) ** 2
    size = (coordinates[..., 2:].abs().sqrt() - true_coordinates[..., 2:]) ** 2
    boxes = mask * (centre + size).sum(dim=-1)
    found = mask * (confidence - 1) ** 2
    empty = (1 - occupied) * confidence**2
    return (5 * boxes + found + 0.5 * empty).sum()


def mended_loss(
    coordinates: torch.Tensor,
    confidence: torch.Tensor,
    overlap: torch.Tensor,
    true_coordinates: torch.Tensor,
    occupied: torch.Tensor,
) -> torch.Tensor:
    """Both coordinates: [K, B, 4] as x, y, √w, √h.  confidence, overlap: [K, B].  occupied: [K, 1].
    In an occupied cell, some box overlaps the object.
    """
    # BEGIN SOLUTION
    mask = one_hot(overlap.argmax(dim=-1), overlap.shape[-1]) * occupied
    boxes = mask * ((coordinates - true_coordinates) ** 2).sum(dim=-1)
    found = mask * (confidence - overlap.detach()) ** 2
    empty = (1 - mask) * confidence**2
    return (5 * boxes + found + 0.5 * empty).sum()
    # END SOLUTION


check(mended_loss)

# %% [markdown]
# <details><summary>Hint 1: where</summary>
#
# The lines for `mask`, `centre` and `boxes` are right.
#
# </details>
# <details><summary>Hint 2: what</summary>
#
# Each of sections 3, 4 and 5 warns of one mistake. Remember that a target must be a constant.
#
# </details>
#
# ## 8. What the gradient says
#
# The gradient of the loss is the message that each output receives. For a term $\lambda (\hat{x} - x)^2$ it is
# $2 \lambda (\hat{x} - x)$, and training moves the output the other way. Where a mask is 0, the output hears nothing.
#
# **Predict:** of the 1,470 outputs for the dog photo, how many get any gradient? Count the confidences, the coordinates
# and the classes, for three objects.

# %%
yolo_loss, encode, to_unit = use("yolo_loss"), use("encode"), use("to_unit")

target = encode(to_unit(truth.boxes, *image.size), truth.labels, 7, 2, 20)[None]
output = look.tensor[None].clone().requires_grad_()
yolo_loss(output, target, 2, 5.0, 0.5).sum().backward()
gradient = output.grad.view(49, 30)
print(f"{(gradient != 0).sum()} of {gradient.numel()} outputs get a gradient.")

figure, axes = plt.subplots(figsize=(10, 4.6), layout="constrained")
colours = axes.imshow(
    gradient.T.masked_fill(gradient.T == 0, torch.nan), cmap="coolwarm", vmin=-1, vmax=1
)
axes.set(
    title="The gradient for each output (white: none)",
    xlabel="cell, counted row by row",
    ylabel="output",
)
axes.set_yticks(
    [0, 4, 5, 9, 10, 29],
    ["box 0: x", "confidence", "box 1: x", "confidence", "first class", "last class"],
    fontsize=8,
)
figure.colorbar(colours, label="blue: should rise; red: should fall")
plt.show()

# %% [markdown]
# All 98 confidences get a gradient, and are the two unbroken lines. Then, for each of three objects, four coordinates
# of one box and 20 classes: 98 + 3 · 24 = 170. Most of the tensor is not trained by this image at all, which is one
# reason why a detector needs so many images.
#
# ## 9. Switch a term off
#
# The surest way to learn what a part does is to remove it, and change nothing else. Papers call that an **ablation**.
# We take the small detector `shapes`, keep its trained convolutions frozen, and train its fully connected layers afresh
# with your loss: once whole, and once without each term. The six runs take about a minute in all. Expect the whole loss
# to reach nearly 90 mAP.
#
# **Predict** what the boxes will look like in each case, and which term will be missed least.

# %%
from yolo_teach.evaluation import Results
from yolo_teach.inference.model import to_input

shapes = yolo_teach.load("shapes", device="cpu")
convolutions = shapes.network.body[:-4]  # all but three fully connected layers and a reshape
train, val = get_data("shapes", "train"), get_data("shapes", "val")


@torch.no_grad()
def features_of(dataset):
    pixels = torch.stack(
        [to_input(yolo_teach.read_picture(each.path), shapes.network.design) for each in dataset]
    )
    return torch.cat([convolutions(part) for part in pixels.split(64)])


features, val_features = features_of(train), features_of(val)
targets = torch.stack(
    [encode(to_unit(each.truth.boxes, *each.size), each.truth.labels, 7, 2, 3) for each in train]
)


def train_with(switches, steps):
    torch.manual_seed(0)
    layers = yolo_teach.create("shapes", shapes.classes, device="cpu").network.body[-4:]
    optimizer = torch.optim.Adam(layers.parameters(), lr=1e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        rows = torch.randint(len(features), (64,))
        loss = (switches * yolo_loss(layers(features[rows]), targets[rows], 2, 5.0, 0.5)).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return Results.of(shapes, list(layers(val_features).detach()), val)


names = ["whole loss", "no centre", "no size", "no object", "no no-object", "no classes"]
switches = torch.cat([torch.ones(1, 5), 1 - torch.eye(5)])
runs = {name: train_with(each, budget(400)) for name, each in zip(names, switches, strict=True)}

# %%
from yolo_teach.plots import draw_detections

for number in (0, 1):
    scene = yolo_teach.read_picture(val[number].path)
    show_row(
        [draw_detections(scene, run.outputs[number].detections(0.2), 160) for run in runs.values()],
        names,
        160,
    )

pd.DataFrame(
    {
        "mAP (11-point) on val": [100 * run.score().mean_ap for run in runs.values()],
        "boxes shown for each image": [
            sum(map(len, run.detections(0.2, 0.4))) / len(val) for run in runs.values()
        ],
    },
    index=names,
).round(1)

# %% [markdown]
# Before training, coordinates are about 0.5, and confidences and classes about 0. An output that no term reaches stays
# there.
#
# - **No centre:** each box sits in the middle of its cell. This is missed least, because these shapes are larger than a
#   cell, and the address alone places them well enough for an IoU of 0.5.
# - **No size:** every box has much the same size, and only shapes of about that size are found.
# - **No object:** nothing ever raises a confidence, so nothing is shown.
# - **No no-object:** each cell's confidence is raised whenever an object is there, and never lowered when none is, so
#   boxes are everywhere. The mAP stays surprisingly high, since it only asks that the right boxes come *first*. Lesson
#   08 explains that; the image shows that it is not all that a user wants.
# - **No classes:** the boxes and confidences are fine, but a score is confidence times class probability, so nothing is
#   shown.
#
# ## What you have disproved
#
# | One often reads | You saw |
# |---|---|
# | The confidence target is 1. | It is the box's IoU, held constant. |
# | The losing box is ignored. | Its confidence is trained towards 0. |
# | In an empty cell, the box with the higher IoU gets the no-object loss. | There is nothing to have an IoU with. All its boxes get it. |
# | $\mathbb{1}_{ij}^\text{obj}$ says that a cell has an object. | That is $\mathbb{1}_i^\text{obj}$. With $j$, it picks the one responsible predictor. |
# | The loss takes the root of the predicted width. | The network predicts the root. |
# | Plain squared error punishes large boxes more, and roots fix that. | It charges equal errors equally. Roots tilt it towards small boxes, and not far enough. |
#
# ## Recall
#
# <details><summary>1. An image has no objects. Which terms are not 0?</summary>
#
# Only the no-object term. Such images are still useful: they teach what background looks like.
#
# </details>
# <details><summary>2. Why can the encoder not work out the mask beforehand?</summary>
#
# Responsibility depends on the network's current boxes, which change at every step.
#
# </details>
# <details><summary>3. The responsible predictor has an IoU of 0.3 and a confidence of 0.5. Which way does the confidence move?</summary>
#
# Down, towards 0.3. Meanwhile the coordinate terms improve the box, and the target rises with it.
#
# </details>
# <details><summary>4. You feed the same batch twice over, as one batch of double the size. What happens to the loss?</summary>
#
# Nothing. The sums double, and so does N.
#
# </details>
#
# ## Read next
#
# `yolo_teach/loss.py` gives the same five terms as your function. In lesson 07 yours trains a whole detector.

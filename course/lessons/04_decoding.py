# %% [markdown]
# # 04 · From tensor to detections
#
# **The network has drawn 98 boxes. How do we get from the left image to the right?**

# %% tags=["opening"]
import matplotlib.pyplot as plt
import pandas as pd
import torch
import yolo_teach
from yolo_teach.boxes import Detections
from yolo_teach.lessons import (
    check,
    diagram,
    get_data,
    get_results,
    is_on,
    pipeline_explorer,
    show,
    show_row,
    use,
)
from yolo_teach.lessons.explorers import decoding as explore
from yolo_teach.plots import draw_detections, draw_step

detector, image = yolo_teach.load("voc"), yolo_teach.photo("horses")
look = detector.look(image)
show_row(
    [draw_step(image, look, step)[0] for step in ("All boxes", "NMS")],
    ["all the boxes", "the detections"],
    310,
)

# %% [markdown]
# None of this is learned. It is three short pieces of arithmetic, and you will write them all. In about **75 minutes**
# you will be able to
#
# - decode a whole grid of boxes without a loop;
# - turn the tensor into a list of scored candidates;
# - write non-maximum suppression, and say when it goes wrong;
# - measure what it is worth.
#
# ## 1. Decode the boxes
#
# Decoding undoes lesson 03. For the box $(x, y, \sqrt{w}, \sqrt{h})$ in a given row and column,
#
# $$c_x = \frac{\text{column} + x}{S}, \qquad c_y = \frac{\text{row} + y}{S}, \qquad w = (\sqrt{w})^2, \qquad h = (\sqrt{h})^2.$$
#
# Here $\sqrt{w}$ is just the name of an output. We *square* it; we never take a root of anything that the network says.
#
# **On paper.** With $S = 2$, the cell in row 0, column 1 says $(0.5, 0.2, 0.5, 0.4)$. The centre is
# $(1.5 / 2, 0.2 / 2) = (0.75, 0.1)$ and the size is $0.25 \times 0.16$. The corners are $(0.625, 0.02, 0.875, 0.18)$.
#
# Targets lie between 0 and 1, but outputs need not: the last layer is linear. **Predict, then move the sliders.** What
# happens to the box when $x$ is above 1? When $\sqrt{w}$ is negative, or above 1?

# %%
explore.four_numbers(image)

# %% [markdown]
# Nothing breaks. The centre leaves its cell; a negative root squares to an ordinary width; and a box can be wider than
# the image. YOLOv2 will put a sigmoid on $x$ and $y$ to keep each centre at home.
#
# ### Exercise: decode every box (15 minutes)
#
# The input is `[..., S, S, B, 4]`: perhaps a batch, then rows, columns, boxes, and the four numbers. Your loss in
# lesson 06 will call this on every training batch, so use broadcasting instead of loops.
#
# Broadcasting lines shapes up from the right. `coordinates[..., 0]` is every $x$, with the shape `[..., S, S, B]`. To
# add each box's column to it you need the numbers $0 \ldots S - 1$ in the shape `[S, 1]`, which runs along the *second*
# of those three axes. Which shape runs along the first?

# %%
to_corners = use("to_corners")


def decode_boxes(coordinates: torch.Tensor) -> torch.Tensor:
    """[..., S, S, B, 4] as x, y, √w, √h, to normalised corners of that shape, not clamped."""
    # BEGIN SOLUTION
    S = coordinates.shape[-3]
    x, y, root_w, root_h = coordinates.unbind(dim=-1)  # each [..., S, S, B]
    cx = (torch.arange(S).view(S, 1) + x) / S
    cy = (torch.arange(S).view(S, 1, 1) + y) / S
    return to_corners(torch.stack([cx, cy, root_w**2, root_h**2], dim=-1))
    # END SOLUTION


check(decode_boxes)

# %% [markdown]
# <details><summary>Hint 1: take it apart</summary>
#
# `S = coordinates.shape[-3]`, and `x, y, root_w, root_h = coordinates.unbind(dim=-1)`.
#
# </details>
# <details><summary>Hint 2: rows and columns</summary>
#
# `torch.arange(S).view(S, 1)` is the columns, and `torch.arange(S).view(S, 1, 1)` the rows.
#
# </details>
# <details><summary>Hint 3: put it together</summary>
#
# `torch.stack([cx, cy, w, h], dim=-1)` gives centres and sizes. Hand that to `to_corners`.
#
# </details>
#
# A good test of an encoder and a decoder is that one undoes the other:

# %%
decode_boxes, encode = use("decode_boxes"), use("encode")

unit_box = torch.tensor([[0.125, 0.33, 0.375, 0.97]])
target = encode(unit_box, torch.tensor([0]), 7, 2, 20)
print("in: ", unit_box[0])
print("out:", decode_boxes(target[..., :10].view(7, 7, 2, 5)[..., :4])[4, 1, 0])

# %% [markdown]
# ## 2. Keep what scores enough
#
# In lesson 00 you scored one cell: each box's confidence times each class probability. Over the whole grid that makes
# $7 \cdot 7 \cdot 2 \cdot 20 = 1{,}960$ pairs of a box and a class. Those that score above a **threshold** are the
# **candidates**.
#
# Three details are easy to get wrong:
#
# - *Both* boxes of a cell take part. Training picks the one that fits the ground truth better, but now there is no
#   ground truth to pick by.
# - A box may be a candidate for two classes. If the network wavers between *horse* and *cow*, both deserve their
#   chance.
# - Outputs can be negative, and $(-0.6) \cdot (-0.5) = 0.3$ would pass for a good score. So clamp the confidences and
#   probabilities to 0..1 first. Clamp the corners too, since no object lies outside the image.
#
# **On paper.** A box has the confidence 0.8, and its cell says 0.5 for *horse* and 0.4 for *cow*. At a threshold of 0.2
# it is a candidate twice: as a horse with 0.40, and as a cow with 0.32.
#
# ### Exercise: the candidates (15 minutes)
#
# For a mask of four axes, `torch.where(mask)` returns four tensors: the row, the column, the box and the class of each
# `True`, in that order. You can index with them directly.


# %%
def candidates(
    tensor: torch.Tensor, B: int, threshold: float
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each pair of a box and a class in a tensor [S, S, 5B + C] that scores above the threshold.

    Returns corners [K, 4] clamped to 0..1, scores [K] and class numbers [K], where K may be 0.
    They come in the order of row, column, box, class.
    """
    # BEGIN SOLUTION
    predictors = tensor[..., : 5 * B].unflatten(-1, (B, 5))  # [S, S, B, 5]
    boxes = decode_boxes(predictors[..., :4]).clamp(0, 1)
    confidence = predictors[..., 4:].clamp(0, 1)  # [S, S, B, 1]
    class_probs = tensor[:, :, None, 5 * B :].clamp(0, 1)  # [S, S, 1, C]
    scores = confidence * class_probs
    row, column, box, label = torch.where(scores > threshold)
    return boxes[row, column, box], scores[row, column, box, label], label
    # END SOLUTION


check(candidates)

# %% [markdown]
# <details><summary>Hint 1: the parts</summary>
#
# `predictors = tensor[..., :5 * B].unflatten(-1, (B, 5))` has the shape `[S, S, B, 5]`. Its `[..., :4]` goes to
# `decode_boxes`, and its `[..., 4:]` is the confidences, `[S, S, B, 1]`.
#
# </details>
# <details><summary>Hint 2: the scores</summary>
#
# `tensor[:, :, None, 5 * B:]` is the class probabilities, `[S, S, 1, C]`. Clamp both and multiply, to get
# `[S, S, B, C]`.
#
# </details>
# <details><summary>Hint 3: picking</summary>
#
# `row, column, box, label = torch.where(scores > threshold)`. Then `boxes[row, column, box]` is `[K, 4]`, and
# `scores[row, column, box, label]` is `[K]`.
#
# </details>
#
# **Predict:** is there a threshold that leaves exactly one box on each horse?

# %%
candidates = use("candidates")


def as_detections(boxes, scores, labels):
    return Detections(
        boxes * torch.tensor(image.size * 2), scores, labels, detector.classes
    )  # to pixels


found = {
    threshold: as_detections(*candidates(look.tensor, 2, threshold))
    for threshold in (0.02, 0.1, 0.4)
}
captions = [f"above {threshold}: {len(each)} candidates" for threshold, each in found.items()]
show_row([draw_detections(image, each, 400) for each in found.values()], captions, 215)

# %% [markdown]
# A low threshold keeps duplicates, and a high one loses horses. Even where some value in between happens to work, it
# will not on the next photo: one object's second-best box often scores higher than another object's best. A threshold
# looks at scores only, and a duplicate is recognised by its *place*.
#
# ## 3. Non-maximum suppression
#
# Duplicates arise because a centre near a grid line is claimed from both sides, and because each cell has two boxes.
# **NMS** removes them greedily:
#
# 1. Take the best box that is still waiting, and **keep** it.
# 2. **Drop** every waiting box whose IoU with it is above a limit.
# 3. Repeat until none is waiting.
#
# **On paper.** Three boxes stand in a row, and the limit is 0.4. A scores 0.9, B 0.7 and C 0.5. A and B have an IoU of
# 0.54, as do B and C, while A and C have 0.25. Work out which are kept, and then compare.

# %%
diagram("nms_steps")

# %% [markdown]
# C does overlap the better box B. But B is gone, and only kept boxes suppress.
#
# **Predict, then move the sliders.** These are the detector's real candidates for *horse*. How many rounds will it
# take? What happens to the horses that overlap when the limit is 0? And at 0.9?

# %%
low = look.candidates(0.01)
explore.nms_rounds(image, low[low.labels == detector.classes.index("horse")])

# %% [markdown]
# There is one round for each box that is kept. At a limit of 0, one horse suppresses its real neighbour. At 0.9,
# duplicates survive. NMS cannot tell "two boxes on one horse" from "two horses, one behind the other", so every limit
# is a compromise, and crowds suffer most.
#
# ### Exercise: NMS (15 minutes)
#
# Return row numbers, not boxes, so that the caller can pick scores and labels with them too. A loop is right here,
# since each decision depends on the earlier ones. But call `iou` on many boxes at once, and not pair by pair: scoring a
# data set will run this tens of thousands of times.

# %%
iou = use("iou")


def nms(boxes: torch.Tensor, scores: torch.Tensor, max_iou: float) -> torch.Tensor:
    """The rows of boxes [K, 4] that survive, best score first, as torch.long. K may be 0."""
    # BEGIN SOLUTION
    overlaps = iou(boxes[:, None], boxes).tolist()  # [K, K]
    kept = []
    for row in scores.argsort(descending=True).tolist():
        if all(overlaps[row][better] <= max_iou for better in kept):
            kept.append(row)
    return torch.tensor(kept, dtype=torch.long)
    # END SOLUTION


check(nms)

# %% [markdown]
# <details><summary>Hint 1: the order</summary>
#
# Go through `scores.argsort(descending=True).tolist()`, which is the row numbers, best first.
#
# </details>
# <details><summary>Hint 2: who stays</summary>
#
# A box is kept if its IoU with every box kept so far is at most the limit. `iou(boxes[:, None], boxes).tolist()` is the
# table of all the pairs.
#
# </details>
# <details><summary>Hint 3: the result</summary>
#
# Collect the kept rows in a list, and return `torch.tensor(kept, dtype=torch.long)`.
#
# </details>
#
# ### One class at a time
#
# A rider and her horse overlap a great deal, and both are right. So NMS runs separately for each class. The price is
# that one animal can come out as both *horse* and *cow*.
#
# ### Exercise: NMS by class (10 minutes)

# %%
nms = use("nms")


def nms_by_class(
    boxes: torch.Tensor, scores: torch.Tensor, labels: torch.Tensor, max_iou: float
) -> torch.Tensor:
    """As `nms`, but only boxes with the same label [K] suppress each other. Best score first."""
    # BEGIN SOLUTION
    keep = torch.zeros(len(boxes), dtype=torch.bool)
    for label in labels.unique():
        rows = torch.where(labels == label)[0]
        survivors = nms(boxes[rows], scores[rows], max_iou)
        keep[rows[survivors]] = True
    kept = torch.where(keep)[0]
    return kept[scores[kept].argsort(descending=True)]
    # END SOLUTION


check(nms_by_class)

# %% [markdown]
# <details><summary>Hint 1: one class</summary>
#
# `rows = torch.where(labels == label)[0]` are its rows. `nms(boxes[rows], scores[rows], max_iou)` counts *within* them,
# so `rows[...]` of that gives rows of the whole.
#
# </details>
# <details><summary>Hint 2: collecting</summary>
#
# Mark the survivors in `keep = torch.zeros(len(boxes), dtype=torch.bool)`. That also works when there are no boxes.
#
# </details>
# <details><summary>Hint 3: the order</summary>
#
# With `kept = torch.where(keep)[0]`, return `kept[scores[kept].argsort(descending=True)]`.
#
# </details>
#
# That completes the pipeline. Here it is in three lines of your own functions, with Darknet's settings for showing
# boxes, held against the library's.

# %%
nms_by_class = use("nms_by_class")

boxes, scores, labels = candidates(look.tensor, 2, 0.2)
kept = nms_by_class(boxes, scores, labels, 0.4)
mine = as_detections(boxes[kept], scores[kept], labels[kept])

print(mine, "\n\nthe library's:", detector(image), sep="\n")
show(draw_detections(image, mine))

# %% [markdown]
# **Predict, then move the sliders.** On another photo, go to *Threshold* and then to *NMS*. With a low threshold, which
# false boxes does NMS remove, and which does it leave?

# %%
other = yolo_teach.photo("person")
pipeline_explorer(other, detector.look(other), step="Threshold")

# %% [markdown]
# It removes only those that lie on a better box of their class. A lone box on the background stays, and so does a box
# with the wrong class. NMS deals with duplicates, the threshold with doubt, and neither does the other's job.
#
# ## 4. What is NMS worth?
#
# To put a number on it we need a score for a whole data set. **mAP** runs from 0 to 100. It rewards finding each object
# once, with a box that fits it: a **true positive**. Any other box, a duplicate too, is a **false positive**. You will
# build it in lesson 08; here we only use it, in the version called *11-point*.
#
# The paper says that NMS adds 2 to 3 points of mAP to YOLO, and is less vital to it than to R-CNN or DPM, because the
# grid already spreads its boxes out. A limit of 1 drops nothing, so it is the same as having no NMS.
#
# **Predict:** which loses more without NMS, our YOLO or our two-stage detector? Without real data, the next cell scores
# only `shapes`, a small YOLO for generated images, in under a minute. With it, it also scores both detectors on
# VOC2007 val: 20 minutes on two CPU cores, or one minute if you ran them in lesson 02.

# %%
from yolo_teach.metrics import mean_average_precision

REAL_DATA = False  # True downloads PASCAL VOC2007, 0.9 GB

results = {"YOLO on shapes": get_results(yolo_teach.load("shapes"), get_data("shapes", "val"))}
if is_on(REAL_DATA):
    val = get_data("voc2007", "val")
    results["YOLO on VOC"] = get_results(yolo_teach.load("one-stage"), val)
    results["two-stage on VOC"] = get_results(yolo_teach.load("two-stage"), val)

limits = [0, 0.2, 0.4, 0.5, 0.7, 1]
table = pd.DataFrame(
    {
        name: [
            100 * mean_average_precision(each.detections(max_iou=limit), each.truths).mean_ap
            for limit in limits
        ]
        for name, each in results.items()
    },
    index=pd.Index(limits, name="IoU limit of NMS (1 is no NMS)"),
)
table.plot(
    marker="o",
    figsize=(7, 3.6),
    ylim=(0, 100),
    ylabel="mAP (11-point) on val",
    title="What NMS is worth",
    grid=True,
)
plt.show()
pd.DataFrame(
    {"no NMS": table.loc[1], "limit 0.5": table.loc[0.5], "gain": table.loc[0.5] - table.loc[1]}
).round(1)

# %% [markdown]
# With real data, NMS is worth 8.5 points to our YOLO, `one-stage`, and over 40 to the two-stage detector. That agrees
# with the paper's comparison, and the two losses suggest why. Faster R-CNN is *trained* to give a high score to every
# proposal that overlaps an object well, and leaves the duplicates to NMS. YOLO's loss gives each object to one box and
# pushes all the others down, so it does much of NMS's work itself.
#
# Our YOLO still gains more than the paper's 2 to 3 points. It differs from the paper's in its network, its data and its
# training, and we have not tested which of those is the cause.
#
# The curves are flat around 0.4 and 0.5. At 0, real neighbours suppress each other, which costs mAP on photos but not
# on these shapes, as they hardly overlap.
#
# Two thresholds are in use, for two purposes. For *showing* boxes, Darknet keeps scores above 0.2. For *scoring*, as in
# that chart, it keeps everything above 0.001. Lesson 08 explains why faint boxes can only help mAP.
#
# ## What you have disproved
#
# | One often reads | You saw |
# |---|---|
# | A threshold removes the duplicates. | It cannot see where boxes are. NMS does that, after the network. |
# | The losing box of a cell is thrown away. | Both are decoded, and both can be candidates. |
# | YOLO can give at most 49 detections. | It is *taught* at most 49 objects. It gives 98 boxes, each for any class. |
# | Predicted widths are between 0 and 1. | Targets are. Outputs are unbounded. |
# | NMS drops every box that overlaps a better one. | Only a better box that was kept, and of the same class. |
#
# ## Recall
#
# <details><summary>1. Why is it safe for the network to give a negative √w?</summary>
#
# Decoding squares it. Code that has the network give w, and then takes a root in the loss, gets NaN there.
#
# </details>
# <details><summary>2. You raise NMS's IoU limit. Do you get more boxes or fewer?</summary>
#
# More. A box has to overlap more before it is dropped.
#
# </details>
# <details><summary>3. Two people stand one behind the other, with an IoU of 0.6, and the network boxes both perfectly. What comes out at a limit of 0.4?</summary>
#
# One person. NMS takes the other for a duplicate.
#
# </details>
# <details><summary>4. Does it change the result whether you apply the threshold before NMS or after?</summary>
#
# No: a box is only ever dropped by a better one. But doing it first leaves NMS far less work.
#
# </details>
#
# ## Read next
#
# `Grid.unit_boxes` in `yolo_teach/grid.py`, then `yolo_teach/families/output.py`. Lesson 05 builds the network that
# makes the tensor.

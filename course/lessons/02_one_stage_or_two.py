# %% [markdown]
# # 02 · One stage or two
#
# **Two detectors box the same photo. One looks once; the other first asks *where*, and then *what*. What does the
# second look buy, and what does it cost?**

# %% tags=["opening"]
import time

import matplotlib.pyplot as plt
import pandas as pd
import torch
import yolo_teach
from yolo_teach.lessons import (
    budget,
    check,
    get_data,
    get_results,
    is_on,
    labelled_photo,
    show,
    show_row,
    use,
)
from yolo_teach.lessons.explorers import stages as explore
from yolo_teach.plots import draw_detections

yolo, two_stage = yolo_teach.load("one-stage"), yolo_teach.load("two-stage")
picture, truth = labelled_photo("dog")
show_row(
    [draw_detections(picture, each(picture), 480) for each in (yolo, two_stage)],
    ["YOLO", "two-stage"],
    330,
)

# %% [markdown]
# Lesson 01 ended with a network that can draw only one box. Before YOLO, the way to find many objects was to turn
# detection into classification: cut out region after region, and ask of each what it shows. In about **60 minutes** you
# will be able to
#
# - build a sliding-window detector, and say why it is slow;
# - explain what a proposal is, and measure how good proposals are;
# - follow the steps from R-CNN to Faster R-CNN, and run a real one stage by stage;
# - read the paper's chart of speed against accuracy, and say what it does and does not show.
#
# ## 1. Try everywhere
#
# A classifier says what a picture shows, provided that the object roughly fills it. So slide a **window** over the
# picture, a **stride** of some pixels at a time, and classify each crop. Objects come in many sizes, so repeat with
# other windows.
#
# Along a side of $W$ pixels, a window of $s$ pixels with a stride of $d$ has
#
# $$\left\lfloor \frac{W - s}{d} \right\rfloor + 1$$
#
# places, where $\lfloor \; \rfloor$ means rounding down: its first, and one more for each whole step that still fits.
#
# **On paper.** In a picture 6 wide and 4 high, a window of 2 with a stride of 2 has 3 places across and 2 down: 6
# windows. The first three are $(0,0,2,2)$, $(2,0,4,2)$ and $(4,0,6,2)$.
#
# **Predict, then move the sliders.**
#
# 1. What does halving the stride do to the number of windows?
# 2. Does the size of window that suits the bicycle also suit the car?
# 3. With the finest stride, how well can the car be fitted at best?

# %%
explore.windows(picture, truth, yolo.classes)

# %% [markdown]
# <details><summary>What you should have seen</summary>
#
# 1. It makes about four times as many: twice as many across, and twice as many down.
# 2. No. Each size of object needs a pass of its own.
# 3. It stays just below 0.5 at any size and stride, because the car is far from square. So we would need other shapes
#    of window too, and the counts multiply: places × sizes × shapes.
#
# </details>
#
# ### Exercise: the windows (8 minutes)


# %%
def window_boxes(width: int, height: int, side: int, stride: int) -> torch.Tensor:
    """Every square window that fits in the picture: [K, 4] corners, as floats, row by row from the
    top left.
    """
    # BEGIN SOLUTION
    lefts, tops = range(0, width - side + 1, stride), range(0, height - side + 1, stride)
    return torch.tensor([[x, y, x + side, y + side] for y in tops for x in lefts]).float()
    # END SOLUTION


check(window_boxes)

# %% [markdown]
# <details><summary>Hint 1: where can a window start?</summary>
#
# At 0, `stride`, `2 * stride` and so on, up to and including `width - side`.
#
# </details>
# <details><summary>Hint 2: the loops</summary>
#
# Collect `[x, y, x + side, y + side]` in a list, with `y` in the outer loop. End with `torch.tensor(boxes).float()`.
#
# </details>
#
# Now a real sliding-window detector. The classifier is MobileNetV2, with its ImageNet classes. ImageNet has no class
# *dog* but 118 breeds, so we add up their probabilities, and likewise for bicycles and cars. We keep the best window
# for each. This takes several seconds.

# %%
import timm
from torchvision.ops import roi_align
from torchvision.transforms.functional import normalize, to_tensor
from yolo_teach.boxes import Detections

window_boxes, iou = use("window_boxes"), use("iou")
classifier = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True).eval()
imagenet = {
    "dog": list(range(151, 269)),
    "bicycle": [444, 671],
    "car": [436, 468, 511, 609, 656, 717, 817],
}
windows = torch.cat([window_boxes(*picture.size, side, side // 4) for side in (160, 240, 360)])


@torch.no_grad()
def sliding_window(picture):
    pixels = normalize(
        to_tensor(picture), classifier.pretrained_cfg["mean"], classifier.pretrained_cfg["std"]
    )
    crops = roi_align(
        pixels[None], [windows], output_size=128
    )  # cut out and resized: [K, 3, 128, 128]
    probabilities = torch.cat([classifier(part) for part in crops.split(16)]).softmax(dim=1)
    scores, best = torch.stack(
        [probabilities[:, each].sum(dim=1) for each in imagenet.values()]
    ).max(dim=1)
    return Detections(windows[best], scores, torch.arange(3), tuple(imagenet))


found = sliding_window(picture)
print(f"{len(windows)} windows. IoU of the best-scoring window with its object:")
print(
    {
        name: round(fit, 2)
        for name, fit in zip(imagenet, iou(found.boxes, truth.boxes).tolist(), strict=True)
    }
)
show(draw_detections(picture, found))

# %% [markdown]
# It lands on each object, but no window reaches an IoU of 0.5. Notice the second weakness, besides the cost: the window
# with the best *score* is not the one with the best *fit*. A classifier is trained to say "dog" for any crop with
# enough dog in it, and a close-up of the face may convince it most.
#
# Two well-known detectors took this road much further. **DPM**, the deformable parts model (Felzenszwalb and others,
# 2010), slid templates of an object and of its parts over hand-designed edge features. It had no neural network at all.
# **OverFeat** (Sermanet and others, 2013) saw that overlapping windows repeat the same convolutions, and so ran them
# once over the whole picture. It also added outputs that regress a better box from each window. So YOLO was neither the
# first to regress boxes, nor the first with a single stage.
#
# ## 2. Try only where it looks promising
#
# Nearly all windows show nothing. A **two-stage** detector first picks a short list of regions that may hold *some*
# object, the **proposals**, and spends its classifier on those. The idea came in three steps, each of which removed the
# slowest part of the one before:
#
# | | Proposals come from | The convolutions run | Slowest part |
# |---|---|---|---|
# | **R-CNN** (2014) | Selective Search, which merges patches of similar colour and texture | on each of about 2,000 crops | the crops |
# | **Fast R-CNN** (2015) | Selective Search | once; regions are cut from the *feature map* | Selective Search |
# | **Faster R-CNN** (2015) | a small network on that same feature map | once, for both stages | the one pass |
#
# Note that "two-stage" does not mean "two networks": the first two have no proposal network, and in the third the
# stages share nearly all their layers.
#
# Our `two-stage` is a real Faster R-CNN, torchvision's, with small heads. It stands on the same frozen backbone as our
# YOLO, and was trained on the same pictures for about as long, so the differences between the two are due to their
# heads. (That is why the YOLO here is `one-stage`: the network of `voc`, with that shorter training.)
#
# **Predict, then move the slider.** How many proposals does it take before the dog, the bicycle and the car each have
# one with an IoU of 0.5? Do the proposals know what they contain? Then switch to the second view, and see what the
# second stage does with a loose proposal.

# %%
regions = two_stage.run(picture)  # one pass, with both stages' results kept
explore.proposals(picture, regions, truth)

# %% [markdown]
# <details><summary>What you should have seen</summary>
#
# About a dozen proposals cover the objects, which hundreds of windows did not, because proposals come in all shapes.
# They carry no class. The second stage names each region or calls it background, and also moves its edges. Many
# proposals are variations on one object, and the second stage corrects them towards the same box.
#
# </details>
#
# ### How good are the proposals?
#
# A false proposal costs a little time, since the second stage can reject it. A *missing* proposal is fatal, since the
# second stage never sees that object. So proposals are judged by **recall**: the share of the objects for which at
# least one proposal has an IoU of 0.5 or more.
#
# **On paper.** There are two objects and three proposals. Two proposals fit the first object, and the third fits
# nothing. The recall is $1/2$, not $2/3$ and not $2/2$.
#
# ### Exercise: recall of proposals (6 minutes)
#
# `iou` is defined above: yours from lesson 01, or the library's.


# %%
def proposal_recall(proposals: torch.Tensor, true_boxes: torch.Tensor) -> float:
    """proposals: [K, 4], true_boxes: [M, 4].
    The share of the true boxes that have a proposal with IoU ≥ 0.5.
    """
    # BEGIN SOLUTION
    overlaps = iou(proposals[:, None], true_boxes)  # [K, M]
    return float((overlaps >= 0.5).any(dim=0).float().mean())
    # END SOLUTION


check(proposal_recall)

# %% [markdown]
# <details><summary>Hint 1: all the pairs</summary>
#
# `iou(proposals[:, None], true_boxes)` is a table `[K, M]`, with a column for each object.
#
# </details>
# <details><summary>Hint 2: from the table to a share</summary>
#
# `(table >= 0.5).any(dim=0)` says for each object whether it is covered. `.float().mean()` makes that a share.
#
# </details>
#
# The chart compares the proposals with as many windows, picked at random. Without real data it uses four of the bundled
# photos, which have only ten objects; with it, the 2,510 pictures of VOC2007 val. That takes about 10 minutes on two
# CPU cores. The result is kept on disk, so lessons 08 to 10 get it at once.

# %%
from yolo_teach.lessons import get_photos

REAL_DATA = False  # True downloads PASCAL VOC2007, 0.9 GB

proposal_recall = use("proposal_recall")
results = get_results(two_stage, get_data("voc2007", "val") if is_on(REAL_DATA) else get_photos())
counts, recalls, objects = [1, 2, 4, 8, 16, 32, 64], {"proposals": 0, "random square windows": 0}, 0
torch.manual_seed(0)
for output, labelled in zip(results.outputs, results.truths, strict=True):
    true_boxes = labelled.boxes[
        ~labelled.difficult
    ]  # VOC excuses objects that are marked difficult
    least = min(output.size)
    squares = torch.cat(
        [window_boxes(*output.size, least // k, least // (2 * k)) for k in (1, 2, 3)]
    )
    for name, boxes in zip(
        recalls, (output.proposals, squares[torch.randperm(len(squares))]), strict=True
    ):
        recalls[name] += len(true_boxes) * torch.tensor(
            [float(proposal_recall(boxes[:n], true_boxes)) for n in counts]
        )
    objects += len(true_boxes)

_, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
for name, found in recalls.items():
    axes.semilogx(counts, found / objects, "o-", base=2, label=name)
axes.set(
    title=f"Recall of {objects:,} objects",
    xlabel="regions for each picture",
    ylabel="recall at IoU 0.5",
    ylim=(0, 1.03),
)
axes.set_xticks(counts, counts)
axes.legend()
plt.show()

# %% [markdown]
# ### The second stage's correction
#
# The second stage does not predict a box from nothing. It predicts four small numbers that *correct* its proposal. If
# the proposal has the centre $(c_x, c_y)$ and the size $w \times h$, then
#
# $$c_x' = c_x + t_x \, w, \qquad c_y' = c_y + t_y \, h, \qquad w' = w \, e^{t_w}, \qquad h' = h \, e^{t_h}.$$
#
# The steps are measured in the proposal's own size, so "a tenth further right" is the same number for a bus and for a
# bottle. The exponential keeps sizes positive, and all zeros mean "leave it". YOLOv1 does without such a starting box.
# YOLOv2 will bring it back, under the name *anchor*.
#
# **On paper.** The proposal $(0, 0, 100, 50)$ has its centre at $(50, 25)$. With $t = (0.1, -0.2, 0, 0)$ that moves to
# $(60, 15)$, and the box becomes $(10, -10, 110, 40)$.
#
# ### Exercise: correct the proposals (8 minutes)

# %%
to_centre, to_corners = use("to_centre"), use("to_corners")


def correct_boxes(proposals: torch.Tensor, corrections: torch.Tensor) -> torch.Tensor:
    """proposals: [K, 4] corners, corrections: [K, 4] as tx, ty, tw, th.  Returns [K, 4] corners."""
    # BEGIN SOLUTION
    centre, size = to_centre(proposals).chunk(2, dim=-1)
    return to_corners(
        torch.cat([centre + corrections[:, :2] * size, size * corrections[:, 2:].exp()], dim=-1)
    )
    # END SOLUTION


check(correct_boxes)

# %% [markdown]
# <details><summary>Hint 1: the plan</summary>
#
# Convert with `to_centre`, change the centre and the size, and convert back with `to_corners`.
#
# </details>
# <details><summary>Hint 2: the two halves</summary>
#
# The new centre is `centre + corrections[:, :2] * size`. The new size is `size * corrections[:, 2:].exp()`.
#
# </details>
#
# Let us catch the real corrections as they leave the network, and apply your function to those for the car.
# (torchvision trains them ten and five times enlarged, so we scale them back.)

# %%
from yolo_teach.plots import draw_boxes

correct_boxes, caught = use("correct_boxes"), []
layer = two_stage.network.body.rcnn.roi_heads.box_predictor.bbox_pred
with layer.register_forward_hook(lambda layer, inputs, output: caught.append(output.cpu())):
    proposals = two_stage.run(picture).proposals
for_car = caught[0].view(len(proposals), 21, 4)[:, 1 + yolo.classes.index("car")] / torch.tensor(
    [10, 10, 5, 5]
)

rough = iou(proposals, truth.boxes[2]) > 0.3
before, after = proposals[rough], correct_boxes(proposals, for_car)[rough]
captions = [
    f"{name}: mean IoU with the car {iou(boxes, truth.boxes[2]).mean():.2f}"
    for name, boxes in (("proposed", before), ("corrected", after))
]
show_row([draw_boxes(picture, {"car?": boxes}, 480) for boxes in (before, after)], captions, 330)

# %% [markdown]
# The corrected boxes are both better and more alike: they have all moved towards the same answer.
#
# ## 3. Look once
#
# YOLO drops the list of regions altogether. One pass over the whole picture gives all the boxes and all their classes,
# as you saw in lesson 00. The paper claims three gains:
#
# 1. **Speed.** Nothing is done once for each region.
# 2. **Context.** A crop shows the classifier only itself. YOLO sees the surroundings, and so should mistake fewer bits
#    of background for objects.
# 3. **One loss.** The whole system is trained together, on detection itself.
#
# The price is that it gets no second, closer look at a box. Lesson 08 measures the second claim and the price. Here we
# measure the first.
#
# **Predict:** the sliding window runs a small network hundreds of times; the other two run a larger one once. How many
# times faster than the two-stage detector will YOLO be?


# %%
def seconds_for(job, repeats=7):
    job()  # the first call pays for setting up
    times = []
    for _ in range(budget(repeats)):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2]


def backbone_alone():
    with torch.no_grad():
        return yolo.network.features(torch.zeros(1, 3, 294, 294, device=yolo.network.device)).cpu()


seconds = {
    f"sliding window ({len(windows)} crops, on the CPU)": seconds_for(
        lambda: sliding_window(picture), repeats=1
    ),
    "two-stage": seconds_for(lambda: two_stage(picture)),
    "YOLO": seconds_for(lambda: yolo(picture)),
    "the backbone that both share": seconds_for(backbone_alone),
}
seconds["R-CNN: 2,000 × that (not run)"] = 2000 * seconds["the backbone that both share"]
pd.DataFrame(
    {"ms for one photo": [f"{1000 * each:,.0f}" for each in seconds.values()]}, index=list(seconds)
)

# %% [markdown]
# <details><summary>What you should have seen</summary>
#
# The two are close, and both are close to the backbone alone. The great saving was made by *sharing the convolutions*
# between regions, which Fast R-CNN did before YOLO. Our second stage is small and looks at 64 regions, so it adds
# little. The Faster R-CNN in the paper's table put 300 regions through two dense layers of 4,096 units, on top of a
# heavier backbone than YOLO's. Speed belongs to a whole system on particular hardware, not to the number of its stages.
#
# </details>
#
# ## 4. The paper's chart
#
# Table 1 of the YOLO paper lists each detector's speed in frames a second (FPS) and its accuracy as mAP. Lesson 08
# defines mAP; for now, 100 is perfect. No detector is best at both, so the fair question is which ones are
# **unbeaten**: no other is both faster *and* more accurate. Those are the ones that somebody could sensibly choose.
#
# **On paper.** A runs at 45 FPS with 63 mAP, B at 7 with 73, and C at 18 with 62. A beats C on both counts. Nothing
# beats A or B.
#
# ### Exercise: who is unbeaten? (8 minutes)


# %%
def unbeaten(fps: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    """fps, scores: [K].
    Returns [K] booleans: True where no other has both more fps and a higher score.
    """
    # BEGIN SOLUTION
    beats_me = (fps > fps[:, None]) & (scores > scores[:, None])  # [me, other]
    return ~beats_me.any(dim=1)
    # END SOLUTION


check(unbeaten)

# %% [markdown]
# <details><summary>Hint 1: one detector</summary>
#
# Detector `i` is beaten if `((fps > fps[i]) & (scores > scores[i])).any()`.
#
# </details>
# <details><summary>Hint 2: all of them</summary>
#
# Do that in a list comprehension and wrap it in `torch.tensor`, with `not` in front. Or compare `fps` with
# `fps[:, None]`, to get all pairs at once.
#
# </details>
#
# **Predict:** is YOLO faster than every DPM?

# %%
unbeaten = use("unbeaten")
# FPS on a desktop GPU (the DPMs partly on CPUs), and mAP on VOC2007 test. R-CNN's row is from the Fast R-CNN paper.
published = {
    "100Hz DPM": (100, 16.0),
    "30Hz DPM": (30, 26.1),
    "Fastest DPM": (15, 30.4),
    "R-CNN VGG-16": (1 / 47, 66.0),
    "R-CNN minus R": (6, 53.5),
    "Fast R-CNN": (0.5, 70.0),
    "Faster R-CNN VGG-16": (7, 73.2),
    "Faster R-CNN ZF": (18, 62.1),
    "YOLO VGG-16": (21, 66.4),
    "YOLO": (45, 63.4),
    "Fast YOLO": (155, 52.7),
}
fps, scores = torch.tensor(list(published.values())).T
best = unbeaten(fps, scores)

_, axes = plt.subplots(figsize=(9, 5), layout="constrained")
axes.axvspan(30, 700, color="green", alpha=0.07, label="real time: 30 FPS or more")
axes.semilogx(fps[best], scores[best], "o", markersize=9, label="unbeaten")
axes.semilogx(fps[~best], scores[~best], "o", color="grey", label="beaten on both counts")
for name, point in published.items():
    left = name in ("Faster R-CNN ZF", "Fastest DPM", "R-CNN minus R")
    axes.annotate(
        name,
        point,
        (-8 if left else 8, 0),
        textcoords="offset points",
        va="center",
        ha="right" if left else "left",
    )
axes.text(
    0.013,
    38,
    "OverFeat (2013) has no VOC score, so no point.\nOn ImageNet's detection task it came below R-CNN.",
    color="dimgrey",
)
axes.set(
    title="Published figures: speed and accuracy in 2016",
    xlabel="frames a second (log scale)",
    ylabel="mAP on VOC2007 test",
)
axes.set(xlim=(0.01, 700), ylim=(10, 80))
axes.legend(loc="lower left")
plt.show()

# %% [markdown]
# VGG-16 and ZF are backbones, a large one and a small one. *Minus R* is an R-CNN with fixed windows in place of
# proposals, and Fast YOLO is YOLO with a smaller network.
#
# From R-CNN to Faster R-CNN on the same VGG-16, two steps gained a factor of about 300. Then see where YOLO stands. It
# is 9.8 points *less* accurate than the best Faster R-CNN. Its achievement was to be the first in the green band with a
# usable score, more than twice that of the real-time DPMs.
#
# Read such charts with care. The rows differ in their training data (the DPMs and two of the R-CNNs had VOC2007 alone),
# in their backbones and in their hardware. That is why this course trains both kinds on one backbone and one split.
# With real data on, here is our own comparison; YOLO's pass takes another 8 minutes, and is kept too.

# %%
if is_on(REAL_DATA):
    for name, detector in (("YOLO", yolo), ("two-stage", two_stage)):
        score = get_results(detector, get_data("voc2007", "val")).score()
        print(f"{name:<10} {1 / seconds[name]:.1f} FPS on this computer, {score}")

# %% [markdown]
# These scores are on VOC2007 *val*, with a backbone that has seen far more pictures than any of 2016, so they do not
# belong on the paper's chart. In our run YOLO got 69.0 and the two-stage detector 71.6, at nearly the same speed. The
# second look still buys accuracy, as in the paper, but on one backbone both the gain and its price are far smaller than
# the chart suggests.
#
# ## What you have disproved
#
# | One often reads | You saw |
# |---|---|
# | Detection needs a neural network. | DPM has none. |
# | YOLO was the first to regress boxes in one stage. | OverFeat did so earlier. |
# | Two-stage means that there is a proposal network. | R-CNN and Fast R-CNN use Selective Search. |
# | Faster R-CNN is two separate networks. | Both stages read one feature map, and the backbone is most of the time. |
# | YOLO outruns every DPM. | The 100Hz DPM is faster than full YOLO, at a quarter of its mAP. |
# | YOLO was about as accurate as the two-stage detectors. | In the paper it trails the best by 9.8 points. |
#
# ## Recall
#
# <details><summary>1. Why are proposals judged by recall, and not by how many of them are right?</summary>
#
# The second stage can throw a bad proposal away, but cannot recover an object that has none.
#
# </details>
# <details><summary>2. What did Fast R-CNN change, and what did Faster R-CNN?</summary>
#
# Fast R-CNN runs the convolutions once and cuts the regions from the feature map. Faster R-CNN also gets the proposals
# from that map.
#
# </details>
# <details><summary>3. A correction is (0, 0, 0.69, 0). What happens to the box?</summary>
#
# It becomes about twice as wide, around the same centre, since $e^{0.69} \approx 2$.
#
# </details>
# <details><summary>4. Someone says that their phone will run YOLO at 45 FPS, as in the paper. What is missing?</summary>
#
# That figure is for a Titan X, a large desktop GPU. A frame rate means nothing without its hardware.
#
# </details>
#
# ## Read next
#
# `yolo_teach/models/two_stage.py` is the whole rival, and `yolo_teach/families/two_stage.py` reads its output. Lesson 03 begins to
# build YOLO.

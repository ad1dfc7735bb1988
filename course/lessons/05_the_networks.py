# %% [markdown]
# # 05 · The networks
#
# **These boxes come from the paper's own architecture, in miniature. At full size it has 272 million weights. Where are
# they all, and what are they for?**

# %% tags=["opening"]
import pandas as pd
import torch
import yolo_teach
from torch import nn
from yolo_teach.inference.model import to_input
from yolo_teach.lessons import check, diagram, show, show_row, use
from yolo_teach.lessons.explorers import networks as explore
from yolo_teach.plots import draw_detections
from yolo_teach.plots.feature_maps import draw_feature_maps

small_yolo = yolo_teach.load("fast-yolo-224")
photos = [yolo_teach.photo(name) for name in ("dog", "person")]
show_row([draw_detections(each, small_yolo(each), 480) for each in photos], height=300)

# %% [markdown]
# The miniature has a hundredth of those weights, and learned for 80 minutes on one CPU core. It finds some objects and
# misses many: on VOC2007 val it scores 23.5 mAP. In about **80 minutes** you will be able to
#
# - work out any layer's shape, weights and arithmetic by hand;
# - build the paper's two networks from their tables;
# - say how far a cell can see, and what the fully connected layers cost;
# - write the network of your own detector, as an `nn.Module`.
#
# ## 1. Feature maps
#
# A convolution's output is a **feature map**: a grid of places, with a number for each of its **channels** at each
# place. Each channel is made by one learned **filter**, and is high wherever that filter finds its pattern. Here are
# real ones, from MobileNetV2, the backbone of lesson 01. Each row is one layer, and shows the six of its channels that
# vary most.
#
# **Predict:** in which row will you last recognise the horse?

# %%
import timm
from torchvision.transforms.functional import normalize, to_tensor

image = yolo_teach.photo("person")
mobilenet = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True, features_only=True)
settings = mobilenet.pretrained_cfg
pixels = normalize(to_tensor(image.resize((224, 224))), settings["mean"], settings["std"])
with torch.no_grad():
    maps = [each[0] for each in mobilenet.eval()(pixels[None])]
show_row([image], height=200)
show_row([draw_feature_maps([maps[k] for k in (0, 1, 2, 4)])], height=540)

# %% [markdown]
# The first maps are fine, and follow edges and colours. Further down, a map has fewer places and more channels. It
# trades *exactly where* for *what*, until it is as coarse as the grid. No single channel there looks like the photo any
# more.
#
# Two kinds of layer make the map shrink. A convolution slides a window of $k \times k$ over it, a **stride** of $s$
# places at a time, after a **padding** of $p$ zeros has been added on each side. A map of side $n$ becomes one of side
#
# $$n' = \left\lfloor \frac{n + 2p - k}{s} \right\rfloor + 1.$$
#
# YOLO pads by $p = \lfloor k / 2 \rfloor$, so a stride of 1 keeps the side, and a stride of 2 halves it. A **max pool**
# takes the largest value in each $2 \times 2$ block. It follows the same formula with $k = 2$, $s = 2$, $p = 0$, and
# has no weights.
#
# **On paper.** YOLO's first layer has $k = 7$, $s = 2$, $p = 3$. So $448$ becomes $\lfloor 447 / 2 \rfloor + 1 = 224$.
# Five more halvings lead to 7, so a cell is $2^6 = 64$ pixels wide.
#
# ### Optional exercise: the side of a map (3 minutes)


# %%
def output_side(side: int, kernel: int, stride: int, padding: int) -> int:
    """The side of the map after a convolution or a pool."""
    # BEGIN SOLUTION
    return (side + 2 * padding - kernel) // stride + 1
    # END SOLUTION


check(output_side)

# %% [markdown]
# <details><summary>Hint 1: rounding down</summary>
#
# Python's `//` divides and rounds down.
#
# </details>
# <details><summary>Hint 2: the code</summary>
#
# `(side + 2 * padding - kernel) // stride + 1`
#
# </details>
#
# ## 2. Figure 3
#
# The paper draws its network as Figure 3. It is one straight chain: 24 convolutions, and then two fully connected
# layers. Each block below is the map after the layers that are named over it.

# %%
diagram("figure_3")

# %% [markdown]
# **Fast YOLO** is the same idea with 9 convolutions, and fewer filters in the early ones. The paper gives no table for
# it. This one is from its file of 2015 for Darknet, the authors' own program.

# %%
diagram("fast_yolo")

# %% [markdown]
# Here are both as data. A row `(3, 192, 1)` is a convolution with a $3 \times 3$ **kernel**, or window, 192 filters and
# a stride of 1.
#
# Two patterns are worth seeing. The number of *filters* grows as the map shrinks, while the kernels stay small. And
# $1 \times 1$ convolutions alternate with $3 \times 3$ ones: they look at one place only, and squeeze its channels so
# that the next layer is cheaper. The paper calls the design *inspired by* GoogLeNet, a leading classifier of 2014, but
# it has none of GoogLeNet's parallel branches.

# %%
# fmt: off
FIGURE_3 = [
    (7, 64, 2), "pool",
    (3, 192, 1), "pool",
    (1, 128, 1), (3, 256, 1), (1, 256, 1), (3, 512, 1), "pool",
    *[(1, 256, 1), (3, 512, 1)] * 4, (1, 512, 1), (3, 1024, 1), "pool",
    *[(1, 512, 1), (3, 1024, 1)] * 2,  # up to here: the 20 convolutions that are pretrained
    (3, 1024, 1), (3, 1024, 2),
    (3, 1024, 1), (3, 1024, 1),
]
FAST_YOLO = [
    (3, 16, 1), "pool", (3, 32, 1), "pool", (3, 64, 1), "pool",
    (3, 128, 1), "pool", (3, 256, 1), "pool", (3, 512, 1), "pool",
    (3, 1024, 1), (3, 1024, 1), (3, 1024, 1),
]
# fmt: on
output_side = use("output_side")

for name, table in (("Figure 3", FIGURE_3), ("Fast YOLO", FAST_YOLO)):
    sides = [448]
    for row in table:
        kernel, stride, padding = (2, 2, 0) if row == "pool" else (row[0], row[2], row[0] // 2)
        sides.append(output_side(sides[-1], kernel, stride, padding))
    print(f"{name} has maps of side", *dict.fromkeys(sides))

# %% [markdown]
# If you hold this against the paper, you will find that its drawing labels the first two blocks with depths of 192 and
# 256, which contradicts the list of layers printed beneath it. We follow the list, as Darknet does.
#
# After every convolution comes an **activation**, a non-linear function. Without one, any number of convolutions would
# add up to a single linear map. YOLO's is the **leaky ReLU**:
#
# $$\phi(x) = \begin{cases} x & \text{if } x > 0 \\ 0.1 \, x & \text{otherwise.} \end{cases}$$
#
# A plain ReLU gives 0 for every negative input, and a unit that lands there gets no gradient to bring it back. The leak
# keeps a tenth.
#
# ### Exercise: build the convolutions (12 minutes)
#
# You need `nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding)`, `nn.LeakyReLU(slope)` and
# `nn.MaxPool2d(2)`. The input has 3 channels.


# %%
def build_convolutions(table: list) -> nn.Sequential:
    """For each (kernel, filters, stride), a padded convolution and a leaky ReLU.
    For each "pool", a 2 × 2 max pool.
    """
    # BEGIN SOLUTION
    network, channels = nn.Sequential(), 3
    for row in table:
        if row == "pool":
            network.append(nn.MaxPool2d(2))
        else:
            kernel, filters, stride = row
            network.append(nn.Conv2d(channels, filters, kernel, stride, padding=kernel // 2))
            network.append(nn.LeakyReLU(0.1))
            channels = filters
    return network
    # END SOLUTION


check(build_convolutions)

# %% [markdown]
# <details><summary>Hint 1: the plan</summary>
#
# Start with an empty `nn.Sequential()`, and `.append` each layer. Test `row == "pool"` before you unpack a row.
#
# </details>
# <details><summary>Hint 2: the channels</summary>
#
# Keep a variable `channels`, which starts at 3 and becomes `filters` after each convolution. A pool leaves it alone.
#
# </details>
#
# ## 3. The fully connected layers
#
# The convolutions end in a map of $7 \times 7 \times 1024$. The paper flattens it into one vector of 50,176 numbers,
# and sends that through two **fully connected** layers, in which every output has a weight for every input. PyTorch
# calls such a layer `Linear`, and Keras `Dense`.
#
# | Layer | Gives |
# |---|---|
# | flatten | 50,176 |
# | fully connected, then leaky ReLU | 4,096 |
# | **dropout** of 0.5 | 4,096, of which training silences a random half, so that none can be relied on |
# | fully connected, with **no** activation | $S \cdot S \cdot (5B + C)$ |
# | reshape | $S \times S \times (5B + C)$ |
#
# The grid need not have the size of the last map, although here both are $7 \times 7$. After the flattening, nothing
# ties an output to a place. Output 600 means "row 2, column 6" only because training compares it with that cell's
# target.
#
# ### Exercise: build the fully connected layers (8 minutes)
#
# You need `nn.Flatten()`, `nn.Linear(inputs, outputs)`, `nn.Dropout(p)`, and `nn.Unflatten(1, shape)`, which reshapes
# axis 1.


# %%
def build_dense(inputs: int, hidden: int, S: int, B: int, C: int) -> nn.Sequential:
    """From a map of `inputs` numbers in all, through `hidden` units, to [N, S, S, 5B + C]."""
    # BEGIN SOLUTION
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(inputs, hidden),
        nn.LeakyReLU(0.1),
        nn.Dropout(0.5),
        nn.Linear(hidden, S * S * (5 * B + C)),
        nn.Unflatten(1, (S, S, 5 * B + C)),
    )
    # END SOLUTION


check(build_dense)

# %% [markdown]
# <details><summary>Hint 1: how many layers</summary>
#
# Six: the table's second row is two of them.
#
# </details>
# <details><summary>Hint 2: the last two</summary>
#
# `nn.Linear(hidden, S * S * (5 * B + C))`, and then `nn.Unflatten(1, (S, S, 5 * B + C))`.
#
# </details>
#
# Now put both networks together. Fast YOLO has one more fully connected layer, of 256 units with no activation, before
# the others. We build on PyTorch's `meta` device, where tensors have shapes but no contents. The real Figure 3 would
# take a gigabyte.

# %%
build_convolutions, build_dense = use("build_convolutions"), use("build_dense")

with torch.device("meta"):
    squeeze = nn.Sequential(nn.Flatten(), nn.Linear(7 * 7 * 1024, 256))
    parts = {
        "YOLO": [build_convolutions(FIGURE_3), build_dense(7 * 7 * 1024, 4096, 7, 2, 20)],
        "Fast YOLO": [build_convolutions(FAST_YOLO), squeeze, build_dense(256, 4096, 7, 2, 20)],
    }
    for name, layers in parts.items():
        network = nn.Sequential(*layers)
        output = network(torch.zeros(1, 3, 448, 448))
        weights = sum(each.numel() for each in network.parameters())
        print(f"{name:<10} output {list(output.shape)}, {weights:,} parameters")

# %% [markdown]
# You have built YOLO. The library's own versions of these two networks have 271,703,550 and 45,089,374 parameters, and
# yours should match to the last digit.
#
# ## 4. Where the weights are, and where the work is
#
# A filter has a weight for each place in its window *and each input channel*, and one bias. With $c$ channels in and
# $f$ filters,
#
# $$\text{parameters} = k^2 c f + f, \qquad \text{FLOPs} = 2 \, k^2 c f \cdot n'^2.$$
#
# A **FLOP** is one operation on floating-point numbers. Each weight is used in one multiplication and one addition at
# each of the $n' \times n'$ places of the output; by convention the biases are not counted. A fully connected layer is
# the case $k = 1$, $n' = 1$: each of its weights is used just once.
#
# **On paper.** 16 filters of $3 \times 3$ on 3 channels have $432 + 16 = 448$ parameters. For an output of
# $10 \times 10$ they take $2 \cdot 432 \cdot 100 = 86{,}400$ FLOPs.
#
# ### Optional exercise: what a layer costs (5 minutes)


# %%
def conv_cost(channels: int, filters: int, kernel: int, side: int) -> tuple[int, int]:
    """The (parameters, FLOPs) of a convolution on `channels`, whose output is side × side."""
    # BEGIN SOLUTION
    weights = kernel**2 * channels * filters
    return weights + filters, 2 * weights * side**2
    # END SOLUTION


check(conv_cost)

# %% [markdown]
# <details><summary>Hint 1: the common part</summary>
#
# Both formulas contain `kernel**2 * channels * filters`, the number of weights.
#
# </details>
# <details><summary>Hint 2: the result</summary>
#
# `return weights + filters, 2 * weights * side**2`
#
# </details>
#
# What do the $1 \times 1$ layers save? Compare one $3 \times 3$ convolution from 512 channels to 512 with the pair that
# Figure 3 uses in its place.

# %%
conv_cost = use("conv_cost")

costs = {
    "3×3 from 512 to 512": conv_cost(512, 512, 3, 28),
    "1×1 from 512 to 256...": conv_cost(512, 256, 1, 28),
    "...then 3×3 to 512": conv_cost(256, 512, 3, 28),
    "the first fully connected layer": conv_cost(7 * 7 * 1024, 4096, 1, 1),
}
(pd.DataFrame(costs, index=["million parameters", "million FLOPs"]).T / 1e6).round(1)

# %% [markdown]
# The pair has a little over half the weights and the work, and one more activation into the bargain.
#
# **Predict, then move the sliders.** Are the layers with the most weights also those with the most work? What grows
# when you double the input's side?

# %%
explore.costs()

# %% [markdown]
# Weights and work lie at opposite ends. One fully connected layer holds three quarters of YOLO's weights, and does
# about a hundredth of the work. So the size of a file tells you little about speed.
#
# On an input twice as wide, the convolutions have the same weights and four times the work. The first fully connected
# layer needs four times the *weights*, and would have to be trained anew. That is why a trained YOLOv1 is tied to one
# input size, and every image is stretched to it.
#
# ## 5. How far can a cell see?
#
# One place on a map depends on a square of input pixels, its **receptive field**. To find its side, follow two numbers
# down the network: the field $r$, and the step $j$, which is the distance in pixels between neighbouring places. Both
# start at 1. A window of $k$ places reaches $k - 1$ steps further, and a stride lengthens the steps of all *later*
# layers:
#
# $$r \leftarrow r + (k - 1) \, j, \qquad \text{and then} \qquad j \leftarrow j \, s.$$
#
# **On paper.** A $3 \times 3$ convolution makes $r = 3$. A pool ($k = 2$, $s = 2$) makes $r = 4$ and $j = 2$. Another
# $3 \times 3$ makes $r = 4 + 2 \cdot 2 = 8$.
#
# ### Exercise: the receptive field (6 minutes)


# %%
def receptive_field(layers: list[tuple[int, int]]) -> int:
    """The side, in pixels, of what one output sees through these layers of (kernel, stride)."""
    # BEGIN SOLUTION
    field, step = 1, 1
    for kernel, stride in layers:
        field += (kernel - 1) * step
        step *= stride
    return field
    # END SOLUTION


check(receptive_field)

# %% [markdown]
# <details><summary>Hint 1: two variables</summary>
#
# Start `field` and `step` at 1, and update both in a loop over the layers.
#
# </details>
# <details><summary>Hint 2: the order</summary>
#
# First `field += (kernel - 1) * step`, and only then `step *= stride`.
#
# </details>
#
# **Predict, then move the slider.** The dog is about 250 pixels tall here. At which layer is the field first as tall?
# Does any layer leave the field unchanged?

# %%
explore.layers(yolo_teach.photo("dog"))

# %%
receptive_field = use("receptive_field")

for name, table in (("Figure 3", FIGURE_3), ("Fast YOLO", FAST_YOLO)):
    field = receptive_field([(2, 2) if row == "pool" else (row[0], row[2]) for row in table])
    print(f"{name}: a place on the last map sees {field} pixels across. A cell is 64.")

# %% [markdown]
# The field grows slowly at first and quickly after each halving, while the $1 \times 1$ layers add nothing. It passes
# the dog's height only on the $14 \times 14$ map. By the last convolution it is wider than the image, and the fully
# connected layers then join everything to everything. So a cell is no crop: it can size up an object that spans the
# image, and use the surroundings to judge it.
#
# ## 6. Pretraining, and what came after the paper
#
# VOC has some thousands of labelled images, and bounding boxes are costly to draw. ImageNet has over a million images,
# with just a class each. So the paper trains in two stages:
#
# 1. **Pretraining.** Take the first 20 convolutions, add an average over the map and one fully connected layer, and
#    train this to classify ImageNet at $224 \times 224$. The paper reports about a week of training.
# 2. **Fine-tuning.** Throw that end away. Add four convolutions and the two fully connected layers, double the input to
#    $448 \times 448$, and train all of it on detection.
#
# The switch of size works because a convolution's weights do not depend on the size of its input. Lesson 07 shows what
# pretraining is worth.
#
# If you download "YOLOv1" from Darknet, you do not get Figure 3. Its file was changed in 2016, so the paper's scores do
# not describe it. It has $B = 3$, and a *locally connected* layer, which has filters of its own at each place, instead
# of the 4,096 units. Above all it has **batch normalisation** after each convolution. Batch norm subtracts each
# channel's mean over the batch, divides by its standard deviation, and then applies a learned scale and bias. That
# makes deep networks far easier to train, and every later YOLO has it.
#
# The network of the opening has it too. It is Fast YOLO cut down for a CPU: 224 pixels, one pool fewer, no dropout, and
# far fewer filters. It was pretrained by *distillation*, which lesson 07 explains. `summary` measures any network:

# %%
print(yolo_teach.summary(small_yolo.network))

# %% [markdown]
# ## 7. Your own network
#
# A laptop cannot spend a week on ImageNet. So your detector borrows a **backbone**, as in lesson 01, and as the paper
# itself does in its variant *YOLO VGG-16*. Ours is DINOv2, a vision transformer that learned from 142 million images
# without labels. You need not know how it works. It cuts an image into **patches** of $14 \times 14$ pixels, and gives
# a feature map with 384 channels and a place for each patch. Every place has seen the whole image. The backbone stays
# **frozen**: its weights never change.
#
# What you write and train is the **head**.

# %%
diagram("backbone_and_head")

# %% [markdown]
# It departs from the paper in one important way: **it has no fully connected layer.** Its last layer is a $1 \times 1$
# convolution with $5B + C$ filters, on a map of $S \times S$. So all the cells use the same weights, and what one
# learns about dogs, every cell knows. YOLOv2 makes the same change. The grid, the loss and the decoding remain
# YOLOv1's.
#
# ### Exercise: a convolution block (5 minutes)
#
# Three layers: `nn.Conv2d`, `nn.BatchNorm2d(channels)` and a leaky ReLU with the slope 0.1. Give the convolution
# `bias=False`, since batch norm would only subtract a bias again.
#
# With a stride of 1, pad by `kernel // 2` as before. With a larger stride, do not pad. A cell of the grid is 3 patches
# wide, so a $3 \times 3$ window that moves 3 at a time then reads exactly one cell's patches.


# %%
def conv_block(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    """A convolution with no bias, batch norm, and a leaky ReLU. Only a stride of 1 is padded."""
    # BEGIN SOLUTION
    padding = kernel // 2 if stride == 1 else 0
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.1),
    )
    # END SOLUTION


check(conv_block)

# %% [markdown]
# <details><summary>Hint 1: the padding</summary>
#
# `padding = kernel // 2 if stride == 1 else 0`
#
# </details>
# <details><summary>Hint 2: the rest</summary>
#
# Return an `nn.Sequential` of the three. Batch norm has as many channels as the convolution has outputs.
#
# </details>
#
# ### Exercise: the head (12 minutes)
#
# An `nn.Module` makes its layers in `__init__`, and keeps them as attributes, so that PyTorch finds their weights. Its
# `forward` runs them. Make these, **in this order**:
#
# | Layer | Channels out | Kernel | Stride |
# |---|---|---|---|
# | `nn.Dropout2d(0.1)`, which in training silences a tenth of the channels | | | |
# | `conv_block` | 96 | 1 | 1 |
# | `conv_block` | 96 | 3 | 1 |
# | `conv_block` | 192 | `stride` | `stride` |
# | `conv_block`, twice | 192 | 3 | 1 |
# | a plain `nn.Conv2d`, with its bias and no activation | $5B + C$ | 1 | 1 |
#
# `stride` is the number of patches along a cell's side: 3 in the diagram. Convolutions put the channels first, as
# `[N, 5B + C, S, S]`. The grid tensor has them last.

# %%
conv_block = use("conv_block")


class Head(nn.Module):
    """Features [N, channels, S × stride, S × stride] to the grid tensor [N, S, S, 5B + C]."""

    def __init__(self, channels: int, stride: int, B: int, C: int) -> None:
        super().__init__()
        # BEGIN SOLUTION
        self.layers = nn.Sequential(
            nn.Dropout2d(0.1),
            conv_block(channels, 96, 1, 1),
            conv_block(96, 96, 3, 1),
            conv_block(96, 192, stride, stride),  # from here on, the map is S × S
            conv_block(192, 192, 3, 1),
            conv_block(192, 192, 3, 1),
            nn.Conv2d(192, 5 * B + C, 1),  # linear, as in the paper: no sigmoid, no softmax
        )
        # END SOLUTION

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        # BEGIN SOLUTION
        return self.layers(features).permute(0, 2, 3, 1)
        # END SOLUTION


check(Head)

# %% [markdown]
# <details><summary>Hint 1: the layers</summary>
#
# `self.layers = nn.Sequential(nn.Dropout2d(0.1), conv_block(channels, 96, 1, 1), ...)`. Each block's inputs are the
# last one's outputs.
#
# </details>
# <details><summary>Hint 2: channels last</summary>
#
# `self.layers(features).permute(0, 2, 3, 1)` reorders the axes. A reshape would give the right shape, with the numbers
# in the wrong cells.
#
# </details>
#
# Is it the real thing? The detector `one-stage` is this very head, trained on VOC. Copy its weights into yours, in
# order, and run yours on the backbone's features.

# %%
head = use("Head")(384, 3, 2, 20).eval()
trained = yolo_teach.load("one-stage", device="cpu")
weights = trained.network.body.state_dict().values()
head.load_state_dict(dict(zip(head.state_dict(), weights, strict=True)))

with torch.no_grad():
    features = trained.network.features(to_input(image, trained.network.design)[None])
    tensor = head(features)[0]
print("features", list(features.shape), "to a tensor", list(tensor.shape))
print(f"{sum(each.numel() for each in head.parameters()):,} parameters")
show(draw_detections(image, trained.read(tensor, image.size).detections()))

# %% [markdown]
# In lesson 07 it will start from random weights instead, and you will train it.
#
# ## What you have disproved
#
# | One often reads | You saw |
# |---|---|
# | YOLO's network is a modified GoogLeNet. | It is a plain chain, which borrows only the $1 \times 1$ convolutions. |
# | Fast YOLO has smaller kernels. | It has fewer layers and fewer filters. |
# | The filter size doubles after each pool. | The kernels stay small. It is the *number* of filters that grows. |
# | The layers with the most weights do the most work. | The fully connected layers have most of the weights and almost none of the FLOPs. |
# | The released `yolov1.cfg` is the paper's model. | It has batch norm, a locally connected layer and three boxes. |
#
# ## Recall
#
# <details><summary>1. What changes in the network if you want 3 classes instead of 20?</summary>
#
# Only the last layer. In the paper's network it gets 7 · 7 · 13 = 637 outputs, and in your head 13 filters.
#
# </details>
# <details><summary>2. Why can the convolutions go from 224 to 448 pixels, while the fully connected layers cannot?</summary>
#
# A convolution uses the same weights at every place. A fully connected layer has a weight for each input, and the
# number of inputs grows with the map.
#
# </details>
# <details><summary>3. You give your head a map of 42 × 42 instead of 21 × 21. What comes out?</summary>
#
# A grid of 14 × 14, from the same weights. Nothing in it fixes S.
#
# </details>
# <details><summary>4. Which sees further: one 5 × 5 convolution, or two of 3 × 3? Which has more weights?</summary>
#
# Both see 5 pixels. For each pair of channels, the single one has 25 weights and the two have 18.
#
# </details>
#
# ## Read next
#
# `yolo_teach/models/yolov1.py` has the paper's tables, and `yolo_teach/models/head.py` the library's copy of your head.
# Lesson 06 gives the network something to aim for.

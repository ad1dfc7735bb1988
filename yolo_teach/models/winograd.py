"""For the fast path: a 3×3 convolution with a quarter of the multiplications (Lavin and Gray, 2016).

A tile of 4×4 outputs depends on 6×6 inputs. Written in another basis, those inputs and the filter only have to be
multiplied place by place: 36 products for each pair of channels, where the sliding filter needs 144. ONNX Runtime
has no such convolution, so we spell it out in matrix products while a network is exported.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

# The changes of basis along one side: for inputs, for filters, and back for outputs.
INPUTS = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    "float32",
)
FILTERS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], "float32") / 24
OUTPUTS = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], "float32")
# With fewer pairs of channels or a smaller map, changing the basis costs about what it saves.
MIN_PAIRS, MIN_SIDE = 64 * 128, 10
MAX_WEIGHTS = 12_000_000  # in all the convolutions so treated: they take four times the memory


def convolve(x: Tensor, weight: Tensor) -> Tensor:
    """`conv2d(x, weight, padding=1)` for one map [1, C, H, W] and filters [K, C, 3, 3]."""
    (_, C, H, W), K = map(int, x.shape), int(weight.shape[0])
    down, across = -(-H // 4), -(-W // 4)
    # NumPy's results go into the export as constants.
    filters = np.kron(FILTERS, FILTERS) @ weight.detach().numpy().transpose(2, 3, 1, 0).reshape(9, -1)
    forth, back = (torch.from_numpy(np.kron(each, each)) for each in (INPUTS, OUTPUTS))
    places = np.full((4 * down + 2, 4 * across + 2), H * W)  # each input's row in `points`; the padding's is the last
    places[1 : H + 1, 1 : W + 1] = np.arange(H * W).reshape(H, W)
    tiled = np.lib.stride_tricks.sliding_window_view(places, (6, 6))[::4, ::4].reshape(-1, 36).T.ravel()
    untiled = np.arange(16 * down * across).reshape(4, 4, down, across).transpose(2, 0, 3, 1).reshape(4 * down, -1)

    points = torch.cat([x.reshape(C, -1).T, torch.zeros(1, C)])  # [H·W + 1, C]
    tiles = forth @ points.index_select(0, torch.from_numpy(tiled)).view(36, -1)  # [36, tiles·C]
    pairs = zip(tiles.view(-1, C).split(down * across), filters.reshape(36, C, K), strict=True)
    products = torch.cat([each @ torch.from_numpy(own) for each, own in pairs])  # [36·tiles, K]
    outputs = (back @ products.view(36, -1)).view(-1, K)  # [16·tiles, K]
    return outputs.index_select(0, torch.from_numpy(untiled[:H, :W].flatten())).T.reshape(1, K, H, W)


class Winograd(TorchFunctionMode):
    """Within `with Winograd():`, each convolution that gains by it goes through `convolve`."""

    weights = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.conv2d and args[3:] == ((1, 1), (1, 1), (1, 1), 1):  # stride, padding, dilation and groups
            x, weight, bias = args[:3]
            (K, C, *kernel), (N, _, *sides) = map(int, weight.shape), map(int, x.shape)
            gains = N == 1 and kernel == [3, 3] and K * C >= MIN_PAIRS and min(sides) >= MIN_SIDE
            if gains and self.weights + 9 * K * C <= MAX_WEIGHTS:
                self.weights += 9 * K * C
                return convolve(x, weight) if bias is None else convolve(x, weight) + bias[:, None, None]
        return func(*args, **kwargs or {})

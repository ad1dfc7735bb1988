"""A cell's confidences over a clip, as SVG: it is quick to make, and follows the page's light or dark colours."""

import math
from html import escape

from torch import Tensor
from torch.nn.functional import max_pool1d

from .canvas import predictor_colour
from .tables import swatch

LEFT, TOP, WIDTH, HEIGHT = 52, 8, 530, 120


def timeline_html(title: str, confidences: Tensor, start: float, fps: float, frame: int) -> str:
    """`confidences` is [frames, B]. A line marks `frame`. Where frames outnumber the points, each shows its highest."""
    last = max(len(confidences) - 1, 1)
    stride = math.ceil(len(confidences) / WIDTH)

    def x(frame: float) -> str:
        return f"{LEFT + WIDTH * frame / last:.1f}"

    def y(value: float) -> str:
        return f"{TOP + HEIGHT * (1 - value):.1f}"

    def text(x: str | float, y: str | float, words: str, more: str = "") -> str:
        return f'<text x="{x}" y="{y}" fill="currentColor" font-size="13" text-anchor="middle" {more}>{words}</text>'

    parts = [
        text(-TOP - HEIGHT / 2, 13, "confidence", 'transform="rotate(-90)"'),
        text(x(last / 2), TOP + HEIGHT + 36, "seconds"),
    ]
    for fraction in (0, 0.5, 1):
        parts.append(f'<path d="M{LEFT} {y(fraction)}h{WIDTH}" stroke="#8886"/>')
        parts += [
            text(LEFT - 16, y(fraction - 0.03), f"{fraction:g}"),
            text(x(fraction * last), TOP + HEIGHT + 18, f"{start + fraction * last / fps:.2f}"),
        ]
    for b, values in enumerate(max_pool1d(confidences.T.clamp(0, 1), stride, ceil_mode=True).tolist()):
        points = " ".join(f"{x(k * stride)},{y(value)}" for k, value in enumerate(values))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{predictor_colour(b)}" stroke-width="2.5"/>')
    parts.append(f'<path d="M{x(frame)} {TOP}v{HEIGHT}" stroke="currentColor" stroke-dasharray="4"/>')
    legend = " ".join(f"&ensp;{swatch(predictor_colour(b))}box {b}" for b in range(confidences.shape[1]))
    frame_box = f'viewBox="0 0 {LEFT + WIDTH + 20} {TOP + HEIGHT + 42}" role="img" aria-label="{escape(title)}"'
    return f'<b>{escape(title)}</b>{legend}<svg {frame_box} style="width:100%;max-width:720px">{"".join(parts)}</svg>'

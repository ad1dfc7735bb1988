"""Numbers as HTML, which stays sharp and follows the page's light or dark colours. Names are always escaped."""

from collections.abc import Iterable
from html import escape

from ..boxes import Detections
from ..families.look import THRESHOLD, Look
from .canvas import class_colour, predictor_colour

MAX_ROWS = 20
_CELL = "padding:1px 5px;border:none;background:none;white-space:nowrap;text-align:{}"


def cell_html(look: Look, row: int, column: int, threshold: float = THRESHOLD) -> str:
    """All the numbers of one cell as the network gave them, and the product that makes each box's score."""
    look.check_cell(row, column)
    grid, decoded = look.grid, look.decoded
    coordinates, confidences, class_probs = (each[row, column] for each in grid.split(look.tensor))
    best = int(class_probs.argmax())
    probability = float(decoded.class_probs[row, column, best])

    boxes, products = [], []
    for b in range(grid.B):
        name = swatch(predictor_colour(b)) + f"box {b}"
        boxes.append([name, *map(number, [*coordinates[b].tolist(), float(confidences[b])])])
        confidence, score = float(decoded.confidences[row, column, b]), float(decoded.scores[row, column, b, best])
        verdict = f"above {threshold:g}" if score > threshold else f"not above {threshold:g}"
        products.append([name, f"{confidence:.2f} × {probability:.2f} = <b>{score:.2f}</b>", verdict])

    shown = sorted(class_probs.argsort(descending=True)[:MAX_ROWS].tolist())
    bars = "".join(
        _bar(look.classes[c], float(class_probs[c]), class_colour(c, look.classes), c == best) for c in shown
    )
    classes = f"{grid.C} class probabilities" if grid.C <= MAX_ROWS else f"The top {MAX_ROWS} of {grid.C} classes"
    return (
        '<div class="cell-numbers" style="font-size:14px;line-height:1.4;font-variant-numeric:tabular-nums">'
        + heading(f"Row {row}, column {column}: {grid.shape[-1]} numbers")
        + table_html(["", "x", "y", "√w", "√h", "confidence"], boxes)
        + heading(f"{classes}, shared by its boxes")
        + f'<div style="columns:2 175px;column-gap:20px;max-width:480px">{bars}</div>'
        + heading(f"Score = confidence × probability of {escape(look.classes[best])}")
        + table_html([], products)
        + '<div style="opacity:.75;font-size:12px">Outputs can stray outside 0 to 1; the score clips them first.</div>'
        + "</div>"
    )


def detections_html(detections: Detections) -> str:
    if len(detections) == 0:
        return "<p>Nothing scores above the threshold.</p>"
    shown = detections[:MAX_ROWS]
    rows = [
        [
            swatch(class_colour(label, detections.classes)) + escape(row["label"]),
            f"{row['score']:.2f}",
            *(f"{x:.0f}" for x in row["box"]),
        ]
        for label, row in zip(shown.labels.tolist(), shown.to_list(), strict=True)
    ]
    more = f"<p>and {len(detections) - len(shown)} more</p>" if len(detections) > len(shown) else ""
    return table_html(["detection", "score", "x1", "y1", "x2", "y2"], rows) + more


def table_html(header: list[str], rows: Iterable[list[str]]) -> str:
    def line(tag: str, cells: list[str]) -> str:
        row = (
            f'<{tag} style="{_CELL.format("right" if i else "left")}">{cell}</{tag}>' for i, cell in enumerate(cells)
        )
        return f'<tr style="border:none;background:none">{"".join(row)}</tr>'

    body = line("th", header) + "".join(line("td", row) for row in rows)
    return f'<table style="border:none;border-collapse:collapse;margin:0;font-size:14px">{body}</table>'


def _bar(name: str, value: float, colour: str, bold: bool) -> str:
    return (
        f'<div style="display:flex;gap:6px;align-items:center;font-size:13px;font-weight:{700 if bold else 400}">'
        f'<span style="width:84px;overflow:hidden;text-overflow:ellipsis;white-space:nowrap">{escape(name)}</span> '
        '<span style="flex:1;height:11px;background:#8883">'
        f'<span style="display:block;height:11px;width:{min(max(value, 0), 1):.0%};background:{colour}"></span></span> '
        f'<span style="width:38px;text-align:right">{number(value)}</span></div>'
    )


def heading(html: str) -> str:
    return f'<div style="margin:8px 0 2px"><b>{html}</b></div>'


def swatch(colour: str) -> str:
    return f'<span style="color:{colour}">■</span> '


def number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")

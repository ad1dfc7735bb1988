"""Numbers as HTML, which stays sharp and follows the page's light or dark colours. Names are always escaped."""

from collections.abc import Iterable
from html import escape

from ..boxes import Detections
from .canvas import class_colour

MAX_ROWS = 20
_CELL = "padding:1px 5px;border:none;background:none;white-space:nowrap;text-align:{}"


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


def bar_html(name: str, value: float, colour: str, bold: bool) -> str:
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

"""What a cell of the solved edition shows, as pieces that fit on slides."""

import math
import re
from collections.abc import Sequence
from html import escape
from itertools import zip_longest

from bs4 import BeautifulSoup
from nbformat import NotebookNode
from slide_text import LINES, Piece, equal_parts

NOT_RESULTS = ("Using your ", "Using the library's ", "What needs ", "Run this cell to see")  # printed lines
ROWS = 12  # of a table or of printed text on one slide


def pieces_of_outputs(outputs: Sequence[NotebookNode]) -> list[Piece]:
    shown: list[Piece] = []
    caption = ""
    for output, following in zip_longest(outputs, outputs[1:], fillvalue=NotebookNode()):
        html = output.get("data", {}).get("text/html")
        if image := _image(output):
            shown.append(Piece(caption + image, LINES))
            caption = ""
        elif html is None:
            lines = _printed(output)
            if len(lines) == 1 and _image(following):
                caption = f"<p>{escape(lines[0])}</p>"
            else:
                shown += [Piece(f"<pre>{escape('\n'.join(each))}</pre>", 1 + 0.8 * len(each)) for each in _parts(lines)]
        elif html.startswith("<img"):  # a diagram
            shown.append(Piece(html, LINES))
        elif 'class="dataframe"' in html:
            shown += _data_frame(html)
        elif shown and shown[-1].html.startswith("<img") and len(re.findall("<tr|<div", html)) <= ROWS + 2:
            # The numbers beside a widget's still. Larger pages of them cannot be read from a slide, and are left out.
            shown[-1] = Piece(f'<div class="pair">{shown[-1].html}<div>{html}</div></div>', LINES)
    return shown


def _image(output: NotebookNode) -> str:
    for kind, content in output.get("data", {}).items():
        if kind in ("image/png", "image/jpeg"):
            return f'<img alt="A figure from the lesson" src="data:{kind};base64,{content.strip()}">'
    return ""


def _printed(output: NotebookNode) -> list[str]:
    """Its lines, with no more than two spaces between the columns of a table."""
    text = output.get("text") or output.get("data", {}).get("text/plain", "")
    lines = [line for line in text.rstrip().splitlines() if not line.startswith(NOT_RESULTS)]
    width = max(map(len, lines), default=0)
    kept = [k for k in range(width) if k < 2 or any(line[k - 2 : k + 1].strip() for line in lines)]
    return ["".join(line[k : k + 1] for k in kept) for line in lines]


def _data_frame(html: str) -> list[Piece]:
    soup = BeautifulSoup(html, "html.parser")
    rows = list(map(str, soup.select("tbody tr")))
    return [Piece(f"<table>{soup.thead}{''.join(part)}</table>", 2 + len(part)) for part in _parts(rows)]


def _parts(rows: list[str]) -> list[list[str]]:
    return equal_parts(rows, math.ceil(len(rows) / ROWS)) if rows else []

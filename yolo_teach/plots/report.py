"""A `Report` as HTML that needs no other file. Names are always escaped."""

import math
from html import escape

from PIL import Image

from ..analysis import BACKGROUND
from ..evaluation.advice import advise
from ..evaluation.report import Report
from .canvas import data_url
from .curves import draw_rankings
from .images import draw_detections, draw_truth

MAX_IMAGES = 8
MAX_CLASSES = 24  # in the curves and the confusion matrix; the weakest are shown
ERROR_KINDS = {
    "correct": "right class, IoU of 0.5 or more",
    "localisation": "right class, but IoU from 0.1 to 0.5, or a repeat",
    "similar": "on an object of a similar class; known for VOC's classes only",
    "other": "on an object of any other class",
    "background": "on no object",
}
STYLE = """<style>
.yt-report {font: 15px/1.5 system-ui, sans-serif; max-width: 1000px; margin: auto; overflow-wrap: anywhere}
.yt-report h2 {font-size: 1.2em; margin: 1.6em 0 .3em}
.yt-report .scroll {overflow-x: auto}
.yt-report table {border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal}
.yt-report td, .yt-report th {padding: 3px 10px; text-align: right; border-bottom: 1px solid #8884}
.yt-report tr > :first-child, .yt-report .words {text-align: left}
.yt-report .matrix td {text-align: center; padding: 3px 7px}
.yt-report .matrix .turned {writing-mode: vertical-lr; padding: 6px 3px; text-align: right}
.yt-report .bar {display: inline-block; height: .8em; background: #0072b2; margin-right: 6px}
.yt-report img {max-width: 100%}
.yt-report .pair {width: 100%; table-layout: fixed}
.yt-report .pair td, .yt-report .pair th {padding: 0 8px 0 0; text-align: left; border: 0}
</style>"""


def report_page(report: Report) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta name="color-scheme" content="light dark"><title>Report on {escape(report.model)}</title>'
        f"<body>{report_html(report)}</body></html>"
    )


def report_html(report: Report) -> str:
    sections = {
        "What to fix": "<ol>" + "".join(f"<li>{escape(line)}</li>" for line in advise(report)) + "</ol>",
        "By class": _by_class(report),
        "Precision-recall curves": _curves(report),
        "Confusion matrix": _confusion(report),
        "Error types": _errors(report),
        "Recall by object size": _by_size(report),
        "The worst images": _worst(report),
    }
    body = "".join(f"<h2>{title}</h2>{html}" for title, html in sections.items())
    # The two classes keep Jupyter from reading a $ in a name as the start of a formula.
    return f'{STYLE}<div class="yt-report tex2jax_ignore mathjax_ignore">{_summary(report)}{body}</div>'


def _summary(report: Report) -> str:
    split = f"the split {report.dataset.split}" if report.dataset.split else "all images"
    right, detections, objects = (sum(column) for column in zip(*report.by_class.values(), strict=True))
    html = f"<h1>{escape(report.model)}</h1><p>On {escape(split)}: <b>{report.score}</b>.</p>"
    if report.seen_in_training:
        seen = report.seen_in_training
        html += f"<p><b>The model was trained or chosen on {seen} of these images</b>, which flatters it.</p>"
    if not right:
        return html + "<p>No detection is a true positive, so there is no best threshold.</p>"
    return html + (
        f"<p><b>The best threshold is {report.threshold:g}.</b> Above it, precision is {_rate(right, detections)}, "
        f"recall {_rate(right, objects)} and F1 {2 * right / (detections + objects):.2f}. The counts below are at that "
        "threshold and an IoU of 0.5. It was chosen on these images, so choose yours on val and not on test.</p>"
    )


def _by_class(report: Report) -> str:
    rows = []
    for name, (right, detections, objects) in report.by_class.items():
        ap = f"{100 * report.score.ap[name]:.1f}" if name in report.score.ap else "–"
        rows.append([escape(name), objects, ap, _rate(right, detections), _rate(right, objects)])
    return _table(["class", "objects", "AP", "precision", "recall"], rows)


def _curves(report: Report) -> str:
    shown = _weakest(report)
    chart = draw_rankings({name: each for name, each in report.rankings.items() if name in shown})
    return _image(chart, "Precision against recall, and miss rate against false positives") + _note_on_classes(report)


def _confusion(report: Report) -> str:
    shown = _weakest(report)
    names = {label: name for label, name in enumerate(report.dataset.classes) if name in shown}
    names[BACKGROUND] = "background"
    turned = ' class="turned"' if len(names) > 8 else ""
    html = "<tr><th>ground truth ↓ detected as →</th>"
    html += "".join(f"<th{turned}>{escape(each)}</th>" for each in names.values())
    for true, name in names.items():
        counts = {detected: report.confusion[true, detected] for detected in names}
        html += f"</tr><tr><th>{escape(name)}</th>"
        for detected, count in counts.items():
            colour = "0 114 178" if detected == true else "213 94 0"
            opacity = 0.6 * math.sqrt(count / max(1, sum(counts.values())))
            html += f'<td style="background:rgb({colour} / {opacity:.2f})">{count or "·"}</td>'
    return (
        "<p>The last column counts missed objects. The last row counts boxes that fit no object, or repeat one.</p>"
        f'<div class="scroll"><table class="matrix">{html}</tr></table></div>{_note_on_classes(report)}'
    )


def _errors(report: Report) -> str:
    if math.isnan(report.errors["correct"]):
        return "<p>There are no detections.</p>"
    rows = [[kind, _bar(fraction), ERROR_KINDS[kind]] for kind, fraction in report.errors.items()]
    return (
        "<p>As in Figure 4 of the YOLOv1 paper: for a class with N objects, its N best detections, whatever the "
        "threshold. The classes are averaged.</p>" + _table(["type", "of the detections", "means"], rows, words=1)
    )


def _by_size(report: Report) -> str:
    rows = [
        [f"{low:.0%} to {high:.0%}", count, _bar(found / count) if count else "–"]
        for (low, high), (found, count) in report.by_size.items()
    ]
    about = "<p>The size is √(width × height) of the box, as a fraction of the image's.</p>"
    return about + _table(["size", "objects", "recall"], rows, words=2)


def _worst(report: Report) -> str:
    html = ""
    for number, false_positives, false_negatives in report.worst[:MAX_IMAGES]:
        sample = report.dataset[number]
        predicted = draw_detections(sample.path, report.kept[number], longest=490)
        true = draw_truth(sample.path, sample.truth, report.dataset.classes, longest=490)
        # A table, which keeps its shape where a notebook that is not trusted has lost its styles
        html += (
            f"<p><b>{escape(sample.path.name)}</b>. False positives: {false_positives}. "
            f"False negatives: {false_negatives}.</p>"
            '<table class="pair"><tr><th>Predictions</th><th>Ground truth</th></tr>'
            f"<tr><td>{_image(predicted, 'Predictions')}</td><td>{_image(true, 'Ground truth')}</td></tr></table>"
        )
    return html or "<p>No image has a mistake.</p>"


def _weakest(report: Report) -> list[str]:
    return sorted(report.by_class, key=lambda name: report.score.ap.get(name, 2))[:MAX_CLASSES]


def _note_on_classes(report: Report) -> str:
    count = len(report.by_class)
    return f"<p>These are the weakest {MAX_CLASSES} of {count} classes.</p>" if count > MAX_CLASSES else ""


def _table(header: list[str], rows: list[list], words: int | None = None) -> str:
    """The columns from `words` on are aligned to the left."""

    def line(tag: str, cells: list) -> str:
        left = [words is not None and number >= words for number in range(len(cells))]
        html = [f"<{tag}{' class=words' * each}>{cell}</{tag}>" for cell, each in zip(cells, left, strict=True)]
        return f"<tr>{''.join(html)}</tr>"

    return f'<div class="scroll"><table>{line("th", header)}{"".join(line("td", row) for row in rows)}</table></div>'


def _bar(fraction: float) -> str:
    return f'<span class="bar" style="width:{140 * fraction:.0f}px"></span>{fraction:.0%}'


def _rate(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "–"


def _image(image: Image.Image, description: str) -> str:
    return f'<img src="{data_url(image)}" alt="{description}">'

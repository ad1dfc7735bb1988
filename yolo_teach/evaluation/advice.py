"""From a report's counts to what is worth trying next. Each line says what it rests on."""

from ..analysis import BACKGROUND
from .report import Report

FEW = 20  # objects, below which a rate is mostly luck


def advise(report: Report) -> list[str]:
    """Plain text, the commonest kind of mistake first."""
    lines = [line for count, line in sorted(_kinds_of_mistake(report), reverse=True) if count]
    lines = lines or ["There is no mistake on these images. Try harder ones before you trust it."]
    return [*lines, *_small_objects(report), *_weak_classes(report)]


def _kinds_of_mistake(report: Report) -> list[tuple[int, str]]:
    classes = report.dataset.classes
    wrong = {pair: count for pair, count in report.confusion.items() if pair[0] != pair[1]}
    missed = sum(count for (_, detected), count in wrong.items() if detected == BACKGROUND)
    stray = sum(count for (true, _), count in wrong.items() if true == BACKGROUND)
    kinds = [
        (missed, f"Objects with no fitting box: {missed}. Add training images like the worst ones below."),
        (
            stray,
            f"Boxes that fit no object, or repeat one: {stray}. Look at the worst images. If a box lies on a real "
            "object, mend its label; if on background, add training images of such scenes.",
        ),
    ]
    confused = {pair: count for pair, count in wrong.items() if BACKGROUND not in pair}
    if confused:
        true, detected = max(confused, key=confused.__getitem__)
        line = (
            f"Objects of the wrong class: {sum(confused.values())}, most often {classes[true]} taken for "
            f"{classes[detected]}. Check that those two are labelled by one rule, and add examples of both."
        )
        kinds.append((sum(confused.values()), line))
    return kinds


def _small_objects(report: Report) -> list[str]:
    ranges = [(high, found / count) for (_, high), (found, count) in report.by_size.items() if count >= FEW]
    if len(ranges) < 2 or ranges[0][1] > ranges[-1][1] - 0.2:
        return []
    limit, recall = ranges[0]
    return [
        f"Recall is {recall:.0%} for objects under {limit:.0%} of the image's side, and {ranges[-1][1]:.0%} for the "
        "largest. Train with a larger --size, or take the images from closer."
    ]


def _weak_classes(report: Report) -> list[str]:
    lines = []
    name, ap = min(report.score.ap.items(), key=lambda item: item[1])
    if ap < report.score.mean_ap - 0.1:
        lines.append(f"The weakest class is {name}, with an AP of {100 * ap:.1f}. Start with its images and labels.")
    few = [name for name, counts in report.by_class.items() if 0 < counts.objects < FEW]
    if few:
        lines.append(f"With under {FEW} objects here, the figures for these are rough: {', '.join(few)}.")
    return lines

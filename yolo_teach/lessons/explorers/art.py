"""The widgets of lesson 09."""

import torch
from PIL import Image, ImageFilter, ImageOps

from ...analysis import bootstrap
from ...inference.detector import Detector
from ...metrics import Ranking, average_precision, precision_recall
from ...plots import draw_detections, fit
from ...plots.charts import BLUE, GREY, ORANGE, chart, to_image
from ..widgets import choice, explore, slider
from .common import facts

FILTERS = {
    "Photo": lambda image: image,
    "Grey": lambda image: image.convert("L"),
    "Poster": lambda image: ImageOps.posterize(image.filter(ImageFilter.GaussianBlur(2)), 2),
    "Sketch": lambda image: (
        image.convert("L")
        .filter(ImageFilter.GaussianBlur(1))
        .filter(ImageFilter.CONTOUR)
        .point(lambda v: max(0, 255 - 6 * (255 - v)))
    ),
    "Negative": ImageOps.invert,
    "Blocks": lambda image: image.reduce(14).resize(image.size, Image.Resampling.NEAREST),
}


def filters(image: Image.Image, detectors: dict[str, Detector]) -> None:
    """One photo in six guises, through each detector. They all run first, which takes a few seconds."""
    guises = {name: change(fit(image)).convert("RGB") for name, change in FILTERS.items()}
    outputs = {
        (name, guise): detector.run(each) for name, detector in detectors.items() for guise, each in guises.items()
    }

    def draw(guise: str, detector: str, threshold: float) -> tuple[Image.Image, str]:
        found = {name: outputs[name, guise].detections(threshold) for name in detectors}
        rows = [
            [name, ", ".join(f"{row['label']} {row['score']:.2f}" for row in each[:3].to_list()) or "nothing"]
            for name, each in found.items()
        ]
        return draw_detections(guises[guise], found[detector], longest=640), facts(
            *rows, header=["detector", "its best detections"]
        )

    explore(
        draw,
        guise=choice(list(FILTERS), description="filter"),
        detector=choice(list(detectors), description="drawn"),
        threshold=slider("threshold", 0.2, 0.05, 1, 0.05),
    )


def f1_threshold(ranked: dict[str, Ranking]) -> None:
    """F1 at each threshold, on each kind of image."""
    thresholds, curves = torch.linspace(0, 1, 101), {}
    for name, ranking in ranked.items():
        kept = (ranking.scores > thresholds[:, None]).sum(dim=1)
        precision, recall = (
            torch.cat([torch.zeros(1), each])[kept] for each in precision_recall(ranking.hits, ranking.objects)
        )
        curves[name] = precision, recall, (2 * precision * recall / (precision + recall)).nan_to_num()

    def draw(threshold: float) -> tuple[Image.Image, str]:
        axes = chart(title="What one threshold gives", xlabel="threshold", ylabel="F1", xlim=(0, 1), ylim=(0, 1.03))
        for (name, (_, _, f1)), colour in zip(curves.items(), (BLUE, ORANGE, GREY), strict=False):
            axes.plot(thresholds, f1, color=colour, label=name)
        axes.axvline(threshold, color="black", linestyle=":")
        axes.legend(loc="upper right")
        rows = [
            [name, *(f"{each[round(100 * threshold)]:.2f}" for each in three), f"{three[2].max():.2f}"]
            for name, three in curves.items()
        ]
        return to_image(axes.figure), facts(*rows, header=["", "precision", "recall", "F1", "best F1"])

    explore(draw, threshold=slider("threshold", 0.2, 0, 1, 0.01))


def sample_size(ranking: Ranking) -> None:
    """How far AP strays on test sets of each size, drawn from these images."""
    draws = {
        count: 100 * bootstrap(ranking, average_precision, 200, images=count) for count in (10, 30, 100, 300, 1000)
    }

    def draw(images: str) -> tuple[Image.Image, str]:
        values = draws[int(images.split()[0])]
        values = values[values.isfinite()]
        low, high = values.quantile(torch.tensor([0.025, 0.975])).tolist()
        axes = chart(
            title=f"One detector, on test sets of {images}",
            xlabel="AP (11-point), %",
            ylabel="test sets",
            xlim=(0, 100),
        )
        axes.stairs(values.histc(50, 0, 100), range(0, 101, 2), fill=True, color=BLUE)
        axes.axvspan(low, high, color=ORANGE, alpha=0.2, label="the middle 95%")
        axes.legend(loc="upper left")
        return to_image(axes.figure), facts(
            ["the middle 95%", f"<b>{low:.1f} to {high:.1f}</b>"], ["its width", f"{high - low:.1f} points"]
        )

    explore(draw, images=choice([f"{count} images" for count in draws], "100 images"))

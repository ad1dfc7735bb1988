"""Time the app's controls in Chromium, and clips beside the network: python benchmarks/app_speed.py"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

import yolo_teach
from yolo_teach.app.server import launch
from yolo_teach.data.clip import STREET, ffmpeg

# From the event in the page until the new image has loaded
STOPWATCH = """image => {
    window.took = null;
    const begin = ({timeStamp}) => { window.began ??= timeStamp; };
    window.began = null;
    window.watched = image;
    window.stop_clock ??= ({target}) => {
        if (window.began && target.closest(window.watched)) window.took ??= performance.now() - window.began;
    };
    document.addEventListener("load", window.stop_clock, true);
    for (const kind of ["click", "keydown"]) document.addEventListener(kind, begin, {once: true, capture: true});
}"""
PEAK = """
import re, sys, yolo_teach
yolo_teach.detect_clip(yolo_teach.load("shapes"), sys.argv[1], sys.argv[2], end=float(sys.argv[3]))
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)  # on Linux
"""


def answer_time(page: Page, title: str, image: str, slider: str = "", clicked: str = "") -> None:
    """Until `image` changes, after a press of a key on a slider or a click on an image."""
    times = []
    for turn in range(6):
        page.evaluate(STOPWATCH, image)
        if slider:
            page.get_by_label(f"range slider for {slider}").press("ArrowLeft" if turn % 2 else "ArrowRight")
        else:
            page.locator(f"{clicked} img").click(position={"x": 250 + 90 * (turn % 2), "y": 60 + 50 * turn})
        times.append(page.wait_for_function("() => window.took").json_value())
        page.wait_for_timeout(200)
    print(f"{title:<44} {statistics.median(times):6.0f} ms", flush=True)


def controls() -> None:
    app = launch(yolo_teach.load("voc"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(str(app.local_url))
        expect(page.locator("#detections")).to_contain_text("dog", timeout=60_000)
        answer_time(page, "photo: a click on a cell", "#cell-image", clicked="#image")
        page.get_by_label("Threshold", exact=True).check()
        page.get_by_label("range slider for Score threshold").press("Home")  # from here, each step drops boxes
        page.wait_for_timeout(1000)
        answer_time(page, "photo: a slider", "#image", "Score threshold")
        page.get_by_role("tab", name="Loss lab").click()
        expect(page.locator("#terms")).to_contain_text("Total")
        answer_time(page, "loss lab: a click", "#lab-image", clicked="#lab-image")
        page.get_by_role("tab", name="Clip").click()
        page.get_by_label("End, s").fill("1")
        page.get_by_role("button", name="Detect", exact=True).click()
        expect(page.locator("#timeline")).to_contain_text("Confidence", timeout=60_000)
        answer_time(page, "clip: the frame's slider", "#frame", "Frame")
        answer_time(page, "clip: a click on a cell", "#clip-cell-image", clicked="#frame")
    app.close()


def clips(folder: Path) -> None:
    long, out = folder / "long.mp4", folder / "out.mp4"
    ffmpeg("-i", str(STREET), "-vf", "scale=1280:720", str(folder / "720p.mp4"))
    ffmpeg("-stream_loop", "74", "-i", str(folder / "720p.mp4"), "-c", "copy", str(long))

    voc = yolo_teach.load("voc")
    run = yolo_teach.detect_clip(voc, long, out, end=8)
    frame = run.picture(0).resize((1280, 720))
    alone = min(timeit.repeat(lambda: voc(frame), number=10, repeat=2)) / 10
    print(f"720p: voc alone {1000 * alone:.0f} ms a frame; file to file adds {run.seconds / len(run) / alone - 1:.0%}")
    for seconds in (30, 300):
        peak = subprocess.check_output([sys.executable, "-c", PEAK, long, out, str(seconds)], text=True)
        print(f"720p, {seconds} s, with shapes: peak memory {peak.strip()} MB", flush=True)


if __name__ == "__main__":
    controls()
    with tempfile.TemporaryDirectory() as temporary:
        clips(Path(temporary))

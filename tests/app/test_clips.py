import gc
import json
import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from yolo_teach.app import clips
from yolo_teach.app.visitor import Visitor
from yolo_teach.data.clip import STREET, open_clip


def detect(page, end):
    page.get_by_label("End, s").fill(str(end))
    page.get_by_role("button", name="Detect", exact=True).click()


def test_upload_detect_play_scrub_click_and_download(visit, click_cell, network_runs, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()  # an ffmpeg on PATH, with no ffprobe beside it
    shutil.copy(shutil.which("false"), tmp_path / "bin/ffmpeg")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    page = visit("Clip")
    page.locator("#clip-upload input[type=file]").set_input_files(shutil.copy(STREET, tmp_path / "a&amp;b é.mp4"))
    expect(page.locator("#clip-chosen")).to_contain_text("é.mp4: 4.0 s, 640×480")
    page.get_by_label("Start, s").fill("1")
    page.get_by_label("Use voc-fast").first.uncheck()
    detect(page, 1.6)
    expect(page.locator("#clip-status")).to_contain_text(re.compile(r"voc: 6 frames in .* FPS"))
    page.wait_for_function("() => Math.abs(document.querySelector('#player video')?.duration - 0.6) < 0.05")

    page.get_by_label("range slider for Frame").press("End")
    expect(page.locator("#timeline path[stroke-dasharray]")).to_have_attribute("d", re.compile("^M582"))
    click_cell(page, 2, 5, "#frame", "#clip-numbers")
    expect(page.locator("#timeline")).to_contain_text("Confidence of row 2, column 5")
    assert len(page.locator("#timeline polyline").first.get_attribute("points").split()) == 6
    assert len(network_runs) == 1 + 6  # one to warm up

    files = []
    for name in ("Download the clip", "Download the detections"):
        with page.expect_download() as download:
            page.get_by_text(name).click()
        files.append(Path(download.value.path()))
    assert open_clip(files[0]).size == (640, 480)
    assert [json.loads(line)["time"] for line in files[1].read_text().splitlines()] == [1, 1.1, 1.2, 1.3, 1.4, 1.5]


def test_progress_cancel_limits_and_bad_files(visit, network_runs, tmp_path, monkeypatch):
    page = visit("Clip")
    status = page.locator("#clip-status")
    page.get_by_label("Use voc-fast").first.uncheck()
    detect(page, 4)
    expect(page.get_by_text("Detecting").first).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(status).to_contain_text("Cancelled.")
    assert len(network_runs) < 40

    (tmp_path / "notes.mp4").write_text("no clip")
    page.locator("#clip-upload input[type=file]").set_input_files(tmp_path / "notes.mp4")
    expect(status.locator("p")).to_have_text(re.compile(r"^notes\.mp4: damaged"))
    monkeypatch.setattr(clips, "MAX_SECONDS", 1)
    detect(page, 30)
    expect(status).to_contain_text("choose an end up to 1")
    detect(page, 0.2)
    expect(status).to_contain_text("2 frames")


def test_youtube(visit, youtube):
    page = visit("Clip")
    page.get_by_label("Or a YouTube address").fill("https://example.org/watch?v=tHRLX8jRjq8")
    page.get_by_label("Or a YouTube address").press("Enter")
    expect(page.locator("#clip-status")).to_contain_text("not the address of a YouTube video")
    assert youtube.asked == []
    youtube.refuses = True
    page.get_by_role("button", name="Skyfall").click()
    expect(page.locator("#clip-status")).to_contain_text("Use a clip from a file instead")
    youtube.refuses = False
    page.get_by_role("button", name="Skyfall").click()
    expect(page.locator("#clip-chosen")).to_contain_text("tHRLX8jRjq8-30s.mp4")
    detect(page, 0.3)
    expect(page.locator("#clip-status")).to_contain_text("3 frames")


def test_a_visitors_files_go_with_them():
    visitor = Visitor(None, "voc")
    folder = Path(visitor.folder.name)
    (folder / "clip.mp4").touch()
    del visitor
    gc.collect()
    assert not folder.exists()

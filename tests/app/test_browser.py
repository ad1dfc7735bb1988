"""The first tab, and the server, in headless Chromium."""

import base64
import re
import socket

import gradio
import nbclient
import nbformat
import pytest
import requests
from PIL import ExifTags, Image
from playwright.sync_api import expect

from yolo_teach import InputError, photo
from yolo_teach.app import server
from yolo_teach.app.common import MAX_PHOTO_MB
from yolo_teach.data.images import PHOTOS
from yolo_teach.grid import Grid


def upload(page, path):
    page.locator("#upload input[type=file]").set_input_files(path)


def test_upload_a_phone_photo_and_click_a_cell(visit, click_cell, voc, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo("person").resize((2560, 1696)).rotate(90, expand=True).save(tmp_path / "phone.heic", exif=exif.tobytes())
    page, other = visit(), visit()
    upload(page, tmp_path / "phone.heic")
    expect(page.locator("#detections")).to_contain_text("horse")

    click_cell(page, 4, 2)
    coordinates, confidences, classes = (each[4, 2] for each in Grid().split(voc.look(tmp_path / "phone.heic").tensor))
    words = page.locator("#numbers").inner_text().replace("−", "-").split()
    shown = [float(word) for word in words if word[-3:-2] == "." and word[-1].isdigit()][:30]
    expected = [*coordinates[0], confidences[0], *coordinates[1], confidences[1], *classes]
    assert shown == pytest.approx([float(each) for each in expected], abs=0.0051)

    other.get_by_label("Threshold", exact=True).check()  # another visitor still has their own image
    expect(other.locator("#caption")).to_contain_text("Score = confidence")
    expect(other.locator("#detections")).to_contain_text("bicycle")


def test_steps_sliders_and_clicks_do_not_run_the_network(visit, click_cell, network_runs):
    page, images = visit(), set()
    for step, words in [
        ("Grid", "7×7"),
        ("All boxes", "98 in all"),
        ("Class map", "likeliest"),
        ("Threshold", "above 0.2"),
        ("NMS", "keeps 3"),
    ]:
        page.get_by_label(step, exact=True).check()
        expect(page.locator("#caption")).to_contain_text(words)
        images.add(page.locator("#image img").get_attribute("src"))
    assert len(images) == 5
    page.get_by_label("range slider for Score threshold").press("End")
    expect(page.locator("#detections")).to_contain_text("Nothing scores above")
    click_cell(page, 0, 6)
    click_cell(page, 6, 0, "#cell-image")
    page.get_by_label("range slider for Column").press("ArrowRight")
    expect(page.locator("#numbers")).to_contain_text("Row 6, column 1")
    assert network_runs == []

    page.get_by_label("range slider for Score threshold").fill("0.2")
    page.get_by_label("eagle").check()
    expect(page.locator("#detections")).to_contain_text("bird")
    assert network_runs == [1]


def test_paste(visit):
    page = visit()
    page.evaluate(
        """data => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt(0))], "image.jpg"));
            document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
        }""",
        base64.b64encode(PHOTOS["horses"].read_bytes()).decode(),
    )
    expect(page.locator("#detections")).to_contain_text("horse")


def test_bad_uploads_get_a_message_and_the_app_goes_on(visit, tmp_path):
    (tmp_path / "notes.jpg").write_text("not an image")
    Image.new("1", (12000, 12000)).save(tmp_path / "huge.png")
    (tmp_path / "heavy.jpg").write_bytes(bytes((MAX_PHOTO_MB + 1) * 2**20))
    page = visit()
    for name, message in [("notes.jpg", "notes.jpg: not a readable image"), ("huge.png", "huge.png: larger than")]:
        upload(page, tmp_path / name)
        expect(page.locator("#problem p")).to_have_text(re.compile(f"^{message}"))
    upload(page, tmp_path / "heavy.jpg")
    expect(page.locator("#problem p")).to_have_text("heavy.jpg: larger than the limit of 50 MB")
    upload(page, PHOTOS["eagle"])
    expect(page.locator("#detections")).to_contain_text("bird")
    expect(page.locator("#problem p")).to_have_count(0)


def test_it_stays_private_in_colab_and_whatever_the_environment_says(tiny, monkeypatch):
    monkeypatch.setenv("GRADIO_SERVER_NAME", "0.0.0.0")
    monkeypatch.setenv("GRADIO_SHARE", "True")
    launches = []
    monkeypatch.setattr(gradio.Blocks, "launch", lambda self, **options: launches.append(options))
    monkeypatch.setattr(gradio.Blocks, "is_colab", True, raising=False)  # which the real launch sets
    assert server.launch(tiny()).analytics_enabled is False
    assert (launches[0]["server_name"], launches[0]["share"]) == ("127.0.0.1", False)


def test_a_port_in_use_is_explained(tiny):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="is it in use"):
        server.launch(tiny(), port=taken.getsockname()[1])


def test_ten_visitors_at_once_each_see_their_own_image(visit, tmp_path):
    pages, photos = [visit() for _ in range(10)], [("eagle", "bird"), ("horses", "horse")] * 5
    for number, (page, (name, _)) in enumerate(zip(pages, photos, strict=True)):
        (tmp_path / str(number)).mkdir()
        photo(name).resize((600 + 10 * number, 400)).save(tmp_path / str(number) / "photo.jpg")
        upload(page, tmp_path / str(number) / "photo.jpg")
    for number, (page, (_, label)) in enumerate(zip(pages, photos, strict=True)):
        expect(page.locator("#detections")).to_contain_text(label)
        page.get_by_label("Grid", exact=True).check()
        expect(page.locator("#caption")).to_contain_text("7×7")
        image = page.locator("#image img")
        page.wait_for_function("image => image.complete && image.naturalWidth", arg=image.element_handle())
        assert image.evaluate("image => image.naturalHeight") == round(400 * 768 / (600 + 10 * number))


def test_it_serves_and_opens_no_other_file(app, root, tmp_path):
    photo().save(tmp_path / "private.jpg")
    for path in (tmp_path / "private.jpg", root / "pyproject.toml"):
        assert requests.get(f"{app.local_url}gradio_api/file={path}").status_code == 403
    for number, event in app.fns.items():
        if event.name in ("on_upload", "on_files"):
            file = {"path": str(tmp_path / "private.jpg"), "meta": {"_type": "gradio.FileData"}}
            given = [file] if event.name == "on_files" else file
            data = [
                given
                if isinstance(each, gradio.File | gradio.UploadButton)
                else each.value
                if not isinstance(each, gradio.State)
                else None
                for each in event.inputs
            ]
            address = f"{app.local_url}gradio_api/queue"
            requests.post(f"{address}/join", json={"data": data, "fn_index": number, "session_hash": f"s{number}"})
            assert '"success":false' in requests.get(f"{address}/data?session_hash=s{number}", timeout=30).text


def test_a_phone_in_dark_mode_needs_no_sideways_scrolling(visit):
    page = visit(viewport={"width": 390, "height": 800}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("#image").bounding_box()["y"] < 500
    red, *_ = map(int, re.findall(r"\d+", page.locator("#numbers td").first.evaluate("e => getComputedStyle(e).color")))
    assert red > 200


def test_it_shows_inside_a_notebook(tmp_path):
    code = "import yolo_teach; from yolo_teach.app.server import launch; launch(yolo_teach.load('shapes')).close()"
    notebook = nbclient.execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), cwd=tmp_path)
    assert '<iframe src="http://127.0.0.1:' in "".join(
        each.get("data", {}).get("text/html", "") for each in notebook.cells[0].outputs
    )

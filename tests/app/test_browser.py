"""The app in headless Chromium."""

import base64
import re
import socket
from urllib.parse import urlsplit

import gradio
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from yolo_teach import InputError, photo
from yolo_teach.app import server
from yolo_teach.app.page import MAX_UPLOAD_MB
from yolo_teach.data.picture import PHOTOS
from yolo_teach.grid import Grid

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def app(voc):
    app = server.launch(voc)
    yield app
    app.close()


@pytest.fixture
def visit(app, browser):
    contexts, hosts = [], set()

    def visit():
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 768}))
        page = contexts[-1].new_page()
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(app.local_url)
        expect(page.locator("#detections")).to_contain_text("bicycle")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert hosts - {None} == {"127.0.0.1"}


@pytest.fixture
def network_runs(voc):
    runs = []
    with voc.network.register_forward_hook(lambda *_: runs.append(1)):
        yield runs


def click_cell(page, row, column, target="#picture"):
    image = page.locator(f"{target} img")
    page.wait_for_function("image => image.complete && image.naturalWidth", arg=image.element_handle())
    width, height = image.evaluate("image => [image.naturalWidth, image.naturalHeight]")
    frame = image.bounding_box()
    scale = min(frame["width"] / width, frame["height"] / height)  # the picture is centred in its frame
    x, y = ((column + 0.5) / 7 - 0.5) * width * scale, ((row + 0.5) / 7 - 0.5) * height * scale
    image.click(position={"x": frame["width"] / 2 + x, "y": frame["height"] / 2 + y})
    expect(page.locator("#numbers")).to_contain_text(f"Row {row}, column {column}")


def upload(page, path):
    page.locator("#upload input[type=file]").set_input_files(path)


def test_upload_a_phone_photo_and_click_a_cell(visit, voc, tmp_path):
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

    other.get_by_label("Threshold", exact=True).check()  # another visitor still has their own picture
    expect(other.locator("#caption")).to_contain_text("Score = confidence")
    expect(other.locator("#detections")).to_contain_text("bicycle")


def test_steps_sliders_and_clicks_do_not_run_the_network(visit, network_runs):
    page, pictures = visit(), set()
    for step, words in [
        ("Grid", "7×7"),
        ("All boxes", "98 in all"),
        ("Class map", "likeliest"),
        ("Threshold", "above 0.2"),
        ("NMS", "keeps 3"),
    ]:
        page.get_by_label(step, exact=True).check()
        expect(page.locator("#caption")).to_contain_text(words)
        pictures.add(page.locator("#picture img").get_attribute("src"))
    assert len(pictures) == 5
    page.get_by_label("range slider for Score threshold").press("End")
    expect(page.locator("#detections")).to_contain_text("Nothing scores above")
    click_cell(page, 0, 6)
    click_cell(page, 6, 0, "#cell-picture")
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
    (tmp_path / "notes.jpg").write_text("not a picture")
    Image.new("1", (12000, 12000)).save(tmp_path / "huge.png")
    (tmp_path / "heavy.jpg").write_bytes(bytes((MAX_UPLOAD_MB + 1) * 2**20))
    page = visit()
    for name, message in [("notes.jpg", "notes.jpg: not a readable picture"), ("huge.png", "huge.png: larger than")]:
        upload(page, tmp_path / name)
        expect(page.locator("#problem p")).to_have_text(re.compile(f"^{message}"))
    upload(page, tmp_path / "heavy.jpg")
    expect(page.get_by_text("maximum allowed size").first).to_be_visible()
    upload(page, PHOTOS["eagle"])
    expect(page.locator("#detections")).to_contain_text("bird")
    expect(page.locator("#problem p")).to_have_count(0)


def test_it_stays_private_in_colab_and_whatever_the_environment_says(tiny, monkeypatch):
    monkeypatch.setenv("GRADIO_SERVER_NAME", "0.0.0.0")
    monkeypatch.setenv("GRADIO_SHARE", "True")
    launches = []
    monkeypatch.setattr(gradio.Blocks, "launch", lambda self, **options: launches.append(options))
    assert server.launch(tiny()).analytics_enabled is False
    assert (launches[0]["server_name"], launches[0]["share"]) == ("127.0.0.1", False)


def test_a_port_in_use_is_explained(tiny):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="is it in use"):
        server.launch(tiny(), port=taken.getsockname()[1])

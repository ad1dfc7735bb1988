from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from yolo_teach.app import server

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def app(voc, tmp_path_factory):
    app = server.launch(voc, folders=tmp_path_factory.getbasetemp())
    yield app
    app.close()


@pytest.fixture
def visit(app, browser):
    contexts, hosts = [], set()

    def visit(tab=None, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options}))
        page = contexts[-1].new_page()
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(app.local_url)
        expect(page.locator("#detections")).to_contain_text("bicycle")
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert hosts - {None} == {"127.0.0.1"}


@pytest.fixture
def network_runs(voc):
    runs = []
    with voc.network.body.register_forward_hook(lambda *_: runs.append(1)):
        yield runs


@pytest.fixture
def click():
    def click(page, target, x, y):
        """On an image, at these shares of its width and height."""
        image = page.locator(f"{target} img")
        page.wait_for_function("image => image.complete && image.naturalWidth", arg=image.element_handle())
        width, height = image.evaluate("image => [image.naturalWidth, image.naturalHeight]")
        frame = image.bounding_box()
        scale = min(frame["width"] / width, frame["height"] / height)  # the image is centred in its frame
        x, y = (x - 0.5) * width * scale, (y - 0.5) * height * scale
        image.click(position={"x": frame["width"] / 2 + x, "y": frame["height"] / 2 + y})

    return click


@pytest.fixture
def click_cell(click):
    def click_cell(page, row, column, target="#image", numbers="#numbers", S=7):
        click(page, target, (column + 0.5) / S, (row + 0.5) / S)
        expect(page.locator(numbers)).to_contain_text(f"Row {row}, column {column}")

    return click_cell


@pytest.fixture
def choose():
    def choose(page, label, option):
        page.get_by_label(label, exact=True).click()
        page.get_by_role("option", name=option, exact=True).click()

    return choose

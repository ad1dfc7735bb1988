"""Models, Compare, the loss lab and the webcam."""

import re
import time

import pytest
import torch
from playwright.sync_api import expect

from yolo_teach import create, photo
from yolo_teach.darknet.files import write_darknet
from yolo_teach.grid import Grid
from yolo_teach.loss import yolo_loss
from yolo_teach.zoo import shipped

MARKUP = "<img src=x onerror=alert(1)>"


def load_own(page, paths):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load your own").click()
    chooser.value.set_files(paths)


@pytest.mark.parametrize("kind", ["checkpoint", "darknet"])
def test_every_view_follows_an_uploaded_model_and_its_names_stay_text(visit, click_cell, choose, tmp_path, kind):
    own = create("fast-yolo", [MARKUP, "b"], S=3, B=3, size=64, width=1 / 16)
    own.save(tmp_path / "mine.safetensors")
    files = (
        [tmp_path / "mine.safetensors"]
        if kind == "checkpoint"
        else write_darknet(own.network, own.classes, tmp_path / "mine.weights")
    )
    page = visit()
    load_own(page, files)
    expect(page.locator("#numbers")).to_contain_text("17 numbers")
    click_cell(page, 2, 1, S=3)
    expect(page.locator("#numbers")).to_contain_text(MARKUP)
    expect(page.get_by_label("range slider for Row").first).to_have_attribute("max", "2")
    page.get_by_role("tab", name="Loss lab").click()
    expect(page.locator("#terms")).to_contain_text("the other 26 boxes")
    choose(page, "True class", MARKUP)
    expect(page.locator("#terms")).to_contain_text(MARKUP)
    page.get_by_role("tab", name="Compare").click()
    choose(page, "Right model", "mine (yours)")
    expect(page.locator("#right-result")).to_contain_text("S=3, B=3, 2 classes")
    assert page.locator("img[src=x]").count() == 0

    other = visit()
    other.get_by_label("Model", exact=True).click()
    expect(other.get_by_role("option")).to_have_count(len(shipped()))


def test_a_bad_model_gets_a_message_and_the_two_stage_one_has_no_cells(visit, choose, tmp_path):
    page = visit()
    for name, message in (("a.safetensors", r"^a\.safetensors: damaged"), ("a.weights", "all at once")):
        (tmp_path / name).write_text("nothing")
        load_own(page, tmp_path / name)
        expect(page.locator("#model-problem p")).to_have_text(re.compile(message))
    choose(page, "Model", "two-stage")
    expect(page.locator("#numbers")).to_contain_text("no cells")
    page.get_by_label("All boxes").check()
    expect(page.locator("#caption")).to_contain_text("proposes 64 regions")
    page.get_by_role("tab", name="Loss lab").click()
    expect(page.locator("#terms")).to_contain_text("choose another model")
    page.get_by_role("tab", name="Compare").click()
    for side, words in (("left", "voc"), ("right", "two-stage")):
        expect(page.locator(f"#{side}-result")).to_contain_text(re.compile(rf"{words}: \d+ ms.*bicycle", re.DOTALL))


def test_a_model_with_anchors_shows_its_scales(visit, choose, click_cell):
    page = visit()
    choose(page, "Model", "masks")
    for cells in (23, 92):
        page.get_by_label(f"{cells}×{cells} cells").first.check()
        expect(page.locator("#numbers")).to_contain_text(f"of {cells}×{cells}: 3 anchors of 7 numbers")
    click_cell(page, 27, 20, S=92)
    page.get_by_role("tab", name="Loss lab").click()
    expect(page.locator("#terms")).to_contain_text("YOLOv3 term")


def test_the_loss_lab_shows_the_librarys_loss_for_two_clicks(visit, click, choose, voc, network_runs):
    page = visit("Loss lab")
    terms = page.locator("#terms")
    expect(terms).to_contain_text("is responsible")
    click(page, "#lab-image", 0.41, 0.94)
    expect(terms).to_contain_text("opposite corner")
    click(page, "#lab-image", 0.19, 0.38)
    expect(terms).to_contain_text("Row 4, column 2")
    for edge, value in zip(("Left", "Top", "Right", "Bottom"), (19, 38, 41, 94), strict=True):
        assert float(page.get_by_label(f"{edge}, %").input_value()) == pytest.approx(value, abs=0.6)
        page.get_by_label(f"{edge}, %").fill(str(value))
    choose(page, "True class", "cat")
    page.get_by_label("range slider for λ coord").press("End")
    assert network_runs == []

    target, _ = Grid().encode([torch.tensor([[0.19, 0.38, 0.41, 0.94]])], [torch.tensor([voc.classes.index("cat")])])
    loss = yolo_loss(voc.look(photo()).tensor[None], target, Grid(), 10, 0.5)
    expect(terms).to_contain_text(f"Total: {loss.total:.3f}")
    for line, term in zip(re.findall(r"^(.*) = (\S+)$", terms.inner_text(), re.MULTILINE), loss, strict=True):
        formula = re.sub(r"\(the sum.*\)", "", line[0]).translate(str.maketrans("×−[]", "*-()")).replace("²", "**2")
        assert (eval(formula), float(line[1])) == (
            pytest.approx(float(term), abs=0.08),
            pytest.approx(float(term), abs=1e-3),
        )


def test_the_webcam_drops_frames_and_stops_with_its_tab(visit, voc, network_runs):
    page = visit("Webcam")
    page.get_by_label("Use voc-fast").last.uncheck()
    with voc.network.body.register_forward_hook(lambda *_: time.sleep(0.3)):
        page.get_by_role("button", name="Start the camera").click()
        for _ in range(3):
            expect(page.locator("#live img")).to_be_visible()
            expect(page.locator("#live img")).not_to_have_attribute(
                "src", page.locator("#live img").get_attribute("src")
            )
        page.get_by_role("tab", name="Photo").click()
        page.wait_for_function("() => !camera.video.srcObject")
        done = len(network_runs)
        page.wait_for_timeout(2500)
    assert len(network_runs) <= done + 1  # a backlog would still be running


def test_a_refused_camera_is_explained(visit):
    page = visit("Webcam")
    page.evaluate(
        "() => { navigator.mediaDevices.getUserMedia = async () => { throw new DOMException('', 'NotAllowedError') } }"
    )
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#live")).to_contain_text("NotAllowedError")

import io

import numpy as np
from playwright.sync_api import expect

from gaborscope.samples import SAMPLES
from gaborscope_training.simulation.scene import Scene

PARTIAL = (SAMPLES / "partial.npy").read_bytes()


def upload(page, files):
    def as_bytes(content):
        if isinstance(content, bytes):
            return content
        np.save(file := io.BytesIO(), content)
        return file.getvalue()

    kind = "application/octet-stream"
    payloads = [{"name": n, "mimeType": kind, "buffer": as_bytes(c)} for n, c in files.items()]
    page.set_input_files("#files", payloads)


def expect_drawn(plot):
    expect(plot).not_to_have_js_property("naturalWidth", 0)


def test_a_shot_a_failed_shot_and_a_broken_file(page, api):
    logged = api.get("/shots").json()
    reply = api.post("/explain?log=false", content=PARTIAL).json()
    expect(page.get_by_text("This model was trained on simulated shots.")).to_be_visible()

    upload(page, {"run7.npy": PARTIAL})
    expect(page.locator(".verdict h2")).to_contain_text(reply["label"])
    expect(page.locator(".reason summary")).to_contain_text(reply["reasons"])
    expect(page.locator(".change")).to_have_text(reply["what_would_change"]["sentence"])
    for plot in range(4):
        expect_drawn(page.locator(".plots .plot").nth(plot))

    upload(page, {"empty.npy": np.zeros((132, 164))})
    expect(page.locator(".verdict h2")).to_have_text("No atoms")

    upload(page, {"broken.npy": PARTIAL[:200]})
    expect(page.locator(".verdict h2")).to_have_text("Unreadable")
    refusal = api.post("/predict", content=PARTIAL[:200]).json()
    expect(page.locator(".message")).to_have_text(refusal["message"])
    assert api.get("/shots").json() == logged


def test_a_sample_and_its_term_by_keyboard_at_phone_width(page, api):
    logged = api.get("/shots").json()
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.get_by_role("button", name="vortex").press("Enter")
    with page.expect_response("**/plot?*") as drawn:
        page.locator(".reason summary").first.press("Enter")
    assert "values=" in drawn.value.url
    expect_drawn(page.locator(".reason .plot").first)
    assert page.locator("html").evaluate("page => page.scrollWidth") <= 360
    assert api.get("/shots").json() == logged


def test_three_frames_are_recognised_and_can_be_reassigned(page, api):
    atoms, light, dark = Scene.draw(["longitudinal"], 1).frames((240, 240))
    page.get_by_text("Options").click()
    page.get_by_label("Add the files").check()
    with page.expect_response("**/predict?*"):
        upload(page, {"9_bg.npy": dark, "9_probe.npy": light, "9_atoms.npy": atoms})
    expect(page.locator(".explanation")).to_have_attribute("data-status", "ok")
    page.select_option("#frame-atoms", label="9_probe.npy")
    expect(page.locator(".verdict h2")).to_have_text("Swapped frames")
    assert [shot["status"] for shot in api.get("/shots?shot=9_atoms.npy").json()["shots"]] == ["ok"]


def test_each_of_several_excitations_can_be_chosen(page):
    upload(page, {"two.npy": Scene.draw(["longitudinal"] * 2, 3).crop()})
    first = page.locator(".facts").inner_text()
    page.locator("[data-excitation='1']").click()
    expect(page.locator("[data-excitation='1']")).to_have_attribute("aria-pressed", "true")
    assert page.locator(".facts").inner_text() != first


def test_a_candidates_reason_opens_to_the_detectors_term(page):
    upload(page, {"run7.npy": PARTIAL})
    expect(page.locator(".candidate.taken > summary")).to_contain_text("taken, confidence")
    page.locator(".ground summary").first.click()
    expect_drawn(page.locator(".ground .plot").first)


def test_markup_in_a_file_name_or_a_class_name_shows_as_text(page, markup):
    page.select_option("#chosen-model", "marked")
    expect(page.locator("#simulated")).to_be_hidden()
    upload(page, {markup: PARTIAL})
    expect(page.locator(".verdict .name")).to_have_text(markup)
    expect(page.locator(".verdict h2")).to_contain_text(markup)

    page.get_by_role("link", name="Model").click()
    marked = page.locator(".class").filter(has_text=markup)
    marked.locator("summary").first.click()
    expect_drawn(marked.locator(".plot").first)
    expect(page.locator("img[src='x']")).to_have_count(0)


def test_a_wrong_token_is_asked_for_again(locked_page, sign_in, console_errors):
    sign_in("wrong")
    expect(locked_page.get_by_text("That token was refused.")).to_be_visible()
    sign_in()
    expect(locked_page.locator("#chosen-model")).to_have_value("solitons")
    locked_page.reload()
    expect(locked_page.locator("#chosen-model")).to_have_value("solitons")
    assert "401" in console_errors.pop()


def test_the_page_may_load_nothing_from_elsewhere(api):
    policy = api.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy

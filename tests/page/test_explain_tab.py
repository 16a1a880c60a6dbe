import io
import re

import numpy as np
from playwright.sync_api import expect

from gaborscope.model.wording import CLASSES
from gaborscope.samples import SAMPLES
from gaborscope_training.simulation.scene import Scene

PARTIAL = (SAMPLES / "partial.npy").read_bytes()
# A browser hands a dropped folder over as a file that cannot be read.
DROP_FOLDER = """() => {
    const folder = { name: "run7", arrayBuffer: () => Promise.reject(new DOMException()) };
    dispatchEvent(Object.assign(new Event("drop"), { dataTransfer: { files: [folder] } }));
}"""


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
    expect(page.locator(".meaning")).to_have_text(CLASSES["partial"])
    for plot in range(4):
        expect_drawn(page.locator(".plots .plot").nth(plot))
    expect(page.locator(".candidate.taken > summary")).to_contain_text("taken, confidence")
    page.locator(".ground summary").first.click()
    expect_drawn(page.locator(".ground .plot").first)

    assert page.evaluate("scrollY") > 0
    page.evaluate(DROP_FOLDER)
    expect(page.locator("#answer")).to_have_text(re.compile("^“run7” cannot be read.*folder"))
    expect(page.locator("#answer")).to_be_in_viewport()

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


def test_frames_are_reassigned_by_key_and_logged_as_confirmed(page, api):
    page.set_viewport_size({"width": 360, "height": 740})
    atoms, light, dark = Scene.draw(["longitudinal"], 1).frames((240, 240))
    stem = "2027-01-02_0007_a_long_scan_of_the_hold_time_012"
    page.get_by_label("Apparatus").select_option("side")
    files = {f"{stem}_bg.npy": dark, f"{stem}_atoms.npy": light, f"{stem}_probe.npy": atoms}
    upload(page, files)
    expect(page.locator(".verdict h2")).to_have_text("Swapped frames")
    assert page.locator("html").evaluate("page => page.scrollWidth") <= 360
    page.locator("#frame-atoms").press("ArrowDown")
    expect(page.locator(".explanation")).to_have_attribute("data-status", "ok")
    expect(page.get_by_alt_text("The atoms frame, with the region")).to_be_visible()
    expect(page.locator(".in-force")).to_contain_text("apparatus side")

    page.get_by_role("button", name="Add this shot to the log").click()
    expect(page.locator("#kept")).to_contain_text("Logged")
    (logged,) = api.get("/shots", params={"search": stem}).json()["shots"]
    assert (logged["status"], logged["apparatus"]) == ("ok", "side")
    expect(page.locator("#kept")).to_contain_text(f"{logged['label']}, with the id {logged['id']}")
    for _ in range(2):
        page.locator("#frame-dark").press("ArrowDown")
    expect(page.locator("#frame-dark :checked")).to_contain_text("probe")


def test_options_show_on_the_verdict_and_go_by_their_labels(page, console_errors):
    page.get_by_text("Options").click()
    page.get_by_label("Angle").fill("430")
    upload(page, {"run7.npy": PARTIAL})
    expect(page.locator("#answer")).to_contain_text("“Angle” under Options: ")
    assert "422" in console_errors.pop()
    page.get_by_label("Angle").fill("43")
    page.locator("#drop summary").click()
    expect(page.locator(".in-force")).to_contain_text("angle 43°")


def test_each_of_several_excitations_can_be_chosen_after_the_file_is_overwritten(page, tmp_path):
    np.save(file := tmp_path / "two.npy", Scene.draw(["longitudinal"] * 2, 3).crop())
    page.set_input_files("#files", file)
    first = page.locator("#answer .facts").inner_text()
    file.write_bytes(PARTIAL[:200])
    page.locator("[data-excitation='1']").click()
    expect(page.locator("[data-excitation='1']")).to_have_attribute("aria-pressed", "true")
    assert page.locator("#answer .facts").inner_text() != first


def test_an_apparatus_brings_its_model_and_a_click_chooses_a_core(page):
    page.get_by_label("Apparatus").select_option("top")
    expect(page.locator("#chosen-model")).to_have_value("cores")
    y, x = np.ogrid[-75:75, -80:80]
    cloud = 1.5 * np.maximum(1 - (x**2 + y**2) / 60**2, 0)
    for at_x, at_y in (-25, 0), (0, -25), (3, 25):
        cloud = cloud * (1 - 0.85 * 0.5 ** (((x - at_x) ** 2 + (y - at_y) ** 2) / 6))
    upload(page, {"top.npy": cloud + np.random.default_rng(0).normal(0, 0.03, cloud.shape)})
    expect(page.locator(".verdict h2")).to_have_text("3 cores")
    box = page.locator("[data-spots]").bounding_box()
    page.locator("[data-spots]").click(position={"x": box["width"] / 2, "y": box["height"] / 4})
    expect(page.locator(".choices [aria-pressed=true]")).to_have_text("3")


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
    sign_in("wr€ng")
    expect(locked_page.get_by_text("That token was refused.")).to_be_visible()
    sign_in()
    expect(locked_page.locator("#chosen-model")).to_have_value("solitons")
    locked_page.reload()
    expect(locked_page.locator("#chosen-model")).to_have_value("solitons")
    assert "401" in console_errors.pop()


def test_the_page_may_load_nothing_from_elsewhere(api):
    policy = api.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy

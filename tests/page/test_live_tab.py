import io

import numpy as np
from playwright.sync_api import expect

from gaborscope.samples import SAMPLES
from gaborscope_training.simulation.scene import Scene


def send(api, image, **query):
    np.save(file := io.BytesIO(), image)
    return api.post("/predict", params=query, content=file.getvalue()).json()


def watch(page, model):
    page.select_option("#chosen-model", model)
    page.get_by_role("link", name="Live").click()


def test_a_shot_appears_and_a_click_or_a_key_corrects_it(page, api, markup):
    watch(page, "marked")
    expect(page.locator("#no-shots")).to_be_visible()
    reply = send(api, np.load(SAMPLES / "partial.npy"), model="marked", shot=f"id {markup}")
    card, classes = page.locator(".shot"), [*reply["probabilities"]]
    expect(card).to_contain_text(f"id {markup}")
    expect(card.locator(".outcome b")).to_have_text(markup)
    expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0)

    def expect_correction(label):
        expect(card.locator(".outcome b")).to_have_text(label or markup)
        assert api.get(f"/shots/{reply['id']}").json()["correction"] == label

    card.locator(".labels").get_by_role("button", name="vortex").click()
    expect_correction("vortex")
    card.locator(".open").press("1")
    expect_correction(classes[0])
    page.keyboard.press("0")
    expect_correction("")

    page.keyboard.press("Enter")
    expect(page.locator("#logged .verdict")).to_contain_text(f"id {markup}")
    page.keyboard.press("2")
    expect_correction(classes[1])
    page.keyboard.press("Escape")
    expect(page.locator("#logged")).to_be_hidden()
    expect(page.locator("img[src='x']")).to_have_count(0)


def test_labels_that_have_no_button_are_shown(page, api):
    watch(page, "paper")
    reply = send(api, Scene.draw(["longitudinal"] * 2, 1).crop(), model="paper")
    for body, shown in [
        ({"label": "no_excitation", "excitation": 1}, "?, not real"),
        ({"label": "ring", "excitation": 0, "new": True}, "ring, not real"),
        ({"label": "no_excitation"}, "no excitation"),
    ]:
        api.put(f"/shots/{reply['id']}/label", json=body).raise_for_status()
        expect(page.locator(".shot .outcome b").first).to_have_text(shown)


def test_the_trend_the_drift_and_the_least_certain_shots(page, api):
    for number in range(36):
        send(api, Scene.draw(["longitudinal"], number).crop(), model="moved", shot=f"run_{number}")
    drift = api.get("/drift?model=moved").json()
    watch(page, "moved")
    expect(page.locator("#drift")).to_contain_text(drift["message"])
    expect(page.locator("#drift tr > td").first).to_have_text("width")
    periods = api.get("/trend?model=moved").json()["periods"]
    expect(page.locator("#position circle")).to_have_count(sum(p["located"] > 0 for p in periods))
    expect(page.locator("#legend")).to_contain_text("of 36")
    expect(page.locator(".shot").first).to_contain_text("run_35")

    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator(".shot")).to_have_count(36)

    page.get_by_label("Least certain first").press("Space")
    doubtful = api.get("/shots?model=moved&order=least_certain&limit=24").json()["shots"]
    expect(page.locator(".shot")).to_contain_text([shot["shot"] for shot in doubtful])
    page.locator(".shot .open").first.press("ArrowRight")
    expect(page.locator(".shot .open").nth(1)).to_be_focused()

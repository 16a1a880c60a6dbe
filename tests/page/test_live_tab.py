import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from gaborscope.features.status import Status
from gaborscope.samples import SAMPLES
from gaborscope_training.simulation.scene import Scene

PARTIAL = np.load(SAMPLES / "partial.npy")


@pytest.fixture
def send(api):
    def send(image, **query):
        np.save(file := io.BytesIO(), image)
        return api.post("/predict", params=query, content=file.getvalue()).json()

    return send


@pytest.fixture
def expect_label(api):
    """Wait until a card shows a label, and check that the log has it."""

    def expect_label(card, shot, shown, correction):
        expect(card.locator(".outcome b")).to_have_text(shown)
        expect(card.locator(".unsaved")).to_have_count(0)
        assert api.get(f"/shots/{shot['id']}").json()["correction"] == correction

    return expect_label


def watch(page, model):
    page.select_option("#chosen-model", model)
    page.get_by_role("link", name="Live").click()


def press(card, name):
    card.locator(".labels").get_by_role("button", name=name).click()


def test_a_shot_appears_and_a_click_or_a_key_corrects_it(page, send, expect_label, markup):
    watch(page, "marked")
    expect(page.locator("#no-shots")).to_be_visible()
    reply = send(PARTIAL, model="marked", shot=f"id {markup}")
    page.clock.fast_forward(5000)
    card, classes = page.locator(".shot").last, [*reply["probabilities"]]
    expect(card).to_contain_text(f"id {markup}")
    expect(card.locator(".outcome b")).to_have_text(markup)
    expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#legend li").filter(has_text=markup)).to_contain_text("1100%")

    vortex = card.locator(".labels").get_by_role("button", name="vortex")
    vortex.hover()
    send(PARTIAL, model="marked")
    page.clock.fast_forward(30_000)
    expect(page.locator("#fresh")).to_have_text("Show 1 new")
    expect(page.locator(".shot")).to_have_count(1)
    vortex.dblclick()
    expect(card.locator(".outcome")).to_contain_text("was")
    expect_label(card, reply, "vortex", "vortex")

    card.locator(".open").press("1")
    expect_label(card, reply, classes[0], classes[0])
    page.keyboard.press("0")
    expect_label(card, reply, markup, "")
    page.keyboard.press("1")
    expect_label(card, reply, classes[0], classes[0])
    page.keyboard.press("U")  # as with Caps Lock
    expect_label(card, reply, markup, "")
    page.keyboard.press("Enter")
    expect(page.locator("#logged .verdict")).to_contain_text(f"id {markup}")
    page.keyboard.press("2")
    expect_label(card, reply, classes[1], classes[1])
    page.keyboard.press("Escape")
    expect(page.locator("#logged")).to_be_hidden()
    expect(page.locator("img[src='x']")).to_have_count(0)


def test_every_kind_of_correction_on_a_phone(page, send, expect_label):
    page.set_viewport_size({"width": 360, "height": 740})
    name = "2027-01-02_0007_a_long_scan_of_the_hold_time_012.h5"
    two = send(Scene.draw(["longitudinal"] * 2, 1).crop(), model="paper", shot=name)
    none = send(Scene.draw([], 1).crop(), model="paper")
    watch(page, "paper")
    missed, several = page.locator(".shot").first, page.locator(".shot").last
    expect(several).to_contain_text("This model has no class canted.")
    press(missed, "vortex")
    expect_label(missed, none, "vortex", "vortex")

    several.get_by_label("What to label").select_option(index=1)
    press(several, "nothing")
    expect_label(several, two, "?, not real", "")
    several.get_by_label("What to label").select_option(index=0)
    page.once("dialog", lambda prompt: prompt.accept("ring"))
    press(several, "new")
    expect_label(several, two, "ring, not real", "")
    several.get_by_label("What to label").select_option(label="The whole shot")
    press(several, "nothing")
    expect_label(several, two, "no excitation", "no_excitation")
    page.get_by_role("button", name="Undo").click()
    expect_label(several, two, "ring, not real", "")
    page.clock.fast_forward(5000)
    expect(missed.get_by_role("button", name="ring")).to_be_visible()

    whole, shown = (several.locator(part).bounding_box() for part in ("bdi", ".tail"))
    assert whole["x"] < shown["x"]
    assert whole["x"] + whole["width"] == pytest.approx(shown["x"] + shown["width"], abs=1)
    assert page.locator("html").evaluate("page => page.scrollWidth") <= 360


def test_the_trend_the_drift_and_finding_shots(page, api, send):
    for number in range(36):
        send(Scene.draw(["longitudinal"], number).crop(), model="moved", shot=f"run_{number}")
    failed = send(np.zeros((132, 164)), model="moved", shot="empty")
    api.post("/predict", content=b"")
    watch(page, "moved")
    cards, names = page.locator(".shot"), page.locator(".shot bdi")
    expect(page.locator("#drift")).to_contain_text(api.get("/drift?model=moved").json()["message"])
    expect(page.locator("#drift tr > td").first).to_have_text("width")
    expect(page.locator("#health")).to_contain_text("refused since the service started")
    periods = api.get("/trend?model=moved").json()["periods"]
    expect(page.locator("#position circle")).to_have_count(sum(p["located"] > 0 for p in periods))
    expect(page.locator("#trend")).to_contain_text("the latest 37 shots")
    expect(names.nth(1)).to_have_text("run_35")
    page.get_by_role("button", name="Next").click()
    expect(names).to_have_text([f"run_{number}" for number in range(12, -1, -1)])

    page.get_by_label("Status").select_option(failed["status"])
    expect(names).to_have_text(["empty"])
    expect(cards.locator(".labels")).to_be_hidden()
    expect(cards.locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.get_by_label("Status").select_option("")
    page.get_by_label("Find an id").fill("n_35")
    expect(names).to_have_text(["run_35"])
    press(cards, "vortex")
    expect(cards).to_contain_text("was")
    page.get_by_label("Find an id").fill("")
    page.get_by_label("Class").select_option("vortex")
    page.get_by_label("Show").select_option("Corrected shots")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["shot"], row["correction"]) == ("run_35", "vortex")

    page.get_by_label("Class").select_option("")
    page.get_by_label("Show").select_option("Least certain first")
    doubtful = api.get("/shots?model=moved&order=least_certain&limit=24").json()["shots"]
    expect(names).to_have_text([shot["shot"] for shot in doubtful])
    cards.locator(".open").first.press("ArrowRight")
    expect(cards.locator(".open").nth(1)).to_be_focused()
    page.keyboard.press("1")
    expect(cards.nth(1)).to_contain_text("was")
    page.keyboard.press("Escape")
    page.mouse.move(0, 0)
    page.clock.fast_forward(30_000)
    expect(names.nth(1)).to_have_text(doubtful[2]["shot"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#unsaved")).to_be_empty()
    assert api.get(f"/shots/{doubtful[1]['id']}").json()["correction"] == ""

    colours = "async names => names.map((await import('./page/outcomes.js')).colourOf)"
    outcomes = [*doubtful[0]["probabilities"], *(set(Status) - {Status.OK})]
    assert len({*page.evaluate(colours, outcomes)}) == len(outcomes)


def test_a_runs_view_grows_with_its_shots_and_leads_to_them(page, send, markup):
    def send_at(times):
        for time in times:
            scene = Scene.draw(["longitudinal"], 1)
            dips = [replace(dip, position=20 * np.cos(time)) for dip in scene.dips]
            variables = {"var.hold": time, "var.beam": f"beam {time % 2}"}
            send(replace(scene, dips=dips).crop(), run=f"a/{markup}", shot=f"t{time}", **variables)

    send_at(range(2))
    page.get_by_role("link", name="Runs").click()
    position = page.get_by_role("img", name="Position")
    expect(page.locator("#run-title")).to_contain_text(f"a/{markup} 2 shots")
    page.get_by_label("against").select_option("hold")
    send_at(range(2, 16))
    page.clock.fast_forward(10_000)
    expect(position.locator("circle")).to_have_count(16)
    expect(page.locator("#findings")).to_contain_text(re.compile(r"Frequency0\.1(59|60)"))
    curve, dot = (position.locator(part).first.bounding_box() for part in (".fit", "circle"))
    assert curve["y"] == pytest.approx(dot["y"], abs=8)
    page.get_by_label("against").select_option("beam")
    expect(page.get_by_role("img", name="Survival")).to_contain_text("beam 0beam 1")

    send(PARTIAL, shot="of no run")
    page.get_by_role("button", name="List its shots").click()
    expect(page.locator(".shot bdi")).to_have_text([f"t{time}" for time in range(15, -1, -1)])


def test_an_outage_is_shown_and_loses_nothing(page, api, send, expect_label, console_errors):
    reply, notices = send(PARTIAL, model="physics"), page.locator("#notices")
    page.route("**/thumbnail", lambda route: route.abort())
    watch(page, "physics")
    card = page.locator(".shot").first
    expect(notices).to_contain_text("does not answer")
    page.unroute("**/thumbnail")
    page.clock.fast_forward(2000)
    expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#outage")).to_be_empty()

    page.route("**/label", lambda route: route.abort())
    press(card, "nothing")
    expect(notices).to_contain_text("1 label not saved yet", use_inner_text=True)
    expect(notices).to_be_in_viewport(ratio=1)
    expect(card).to_contain_text("not saved yet")
    page.unroute("**/label")
    page.clock.fast_forward(2000)
    expect_label(card, reply, "no excitation", "no_excitation")
    expect(notices).to_have_text("")

    hung, off = [], api.get("/health").json() | {"logging": False}
    with page.expect_request("**/health"):
        page.route("**/health", lambda route: hung.append(route))
        page.clock.fast_forward(30_000)
    page.clock.fast_forward(7000)
    expect(notices).to_contain_text("Still waiting")
    hung[0].fulfill(json=off)
    expect(page.locator("#health")).to_contain_text("GABORSCOPE_LOG=false")
    expect(notices).to_have_text("")
    console_errors[:] = [error for error in console_errors if "ERR_FAILED" not in error]

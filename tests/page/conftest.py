import shutil
from dataclasses import replace

import pytest
from harness.live_server import serving
from httpx2 import Client
from playwright.sync_api import expect, sync_playwright

from gaborscope.apparatus_files import ApparatusFolder
from gaborscope.model.store import Store
from gaborscope.model.tables import Tables

TOKEN = "a-token-for-the-page-tests-€"
MARKUP = '<img src=x onerror="alert(1)">$x$'

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or pytest.skip("there is no chromium on PATH")


@pytest.fixture(scope="module")
def tab(chromium):
    """A new tab costs more than most tests. Playwright's event loop must not outlive them."""
    offline = ["--disable-background-networking", "--disable-component-update", "--no-pings"]
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=offline).new_page()
        tab.set_default_timeout(60_000)
        tab.clock.install()
        yield tab


@pytest.fixture(scope="session")
def lab(chromium, tmp_path_factory):
    """A service with a token, two apparatus files and two more models.

    `marked` has markup for the name of `partial`. `moved` was trained on far narrower dips.
    """
    store = Store(home := tmp_path_factory.mktemp("home"))
    artifact = store.get("solitons").artifact
    classes = [
        replace(one, name=MARKUP) if one.name == "partial" else one
        for one in artifact.tables.classes
    ]
    sizes = {name.replace("partial", MARKUP): n for name, n in artifact.card.classes.items()}
    card = artifact.card.model_copy(update={"classes": sizes, "simulated": False})
    store.add("marked", replace(artifact, tables=Tables(classes), card=card))
    percentiles = artifact.percentiles.copy()
    percentiles[:-1, artifact.recipe.kept.index("width")] /= 100
    store.add("moved", replace(artifact, percentiles=percentiles))
    apparatus = ApparatusFolder(home)
    apparatus.add("side", "angle = 43.0\nregion = [20, 20, 219, 219]")
    apparatus.add("top", 'model = "cores"')
    with serving(GABORSCOPE_HOME=str(home), GABORSCOPE_TOKEN=TOKEN) as server:
        yield server.url


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def console_errors():
    """A test that expects some takes them out."""
    return []


@pytest.fixture
def locked_page(tab, lab, console_errors):
    """The page as it opens. Afterwards it must have had no error and called nothing else."""
    urls = []
    listeners = {
        "console": lambda line: line.type == "error" and console_errors.append(line.text),
        "pageerror": lambda error: console_errors.append(str(error)),
        "request": lambda request: urls.append(request.url),
    }
    for listener in listeners.items():
        tab.on(*listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")
    tab.goto(lab)
    yield tab
    for listener in listeners.items():
        tab.remove_listener(*listener)
    tab.evaluate("addEventListener('pagehide', () => sessionStorage.clear())")
    tab.goto("about:blank")
    tab.unroute_all()
    assert console_errors == []
    assert all(url.startswith((f"{lab}/", f"blob:{lab}/", "data:")) for url in urls)
    assert not any(TOKEN[:-1] in url for url in urls)


@pytest.fixture
def sign_in(locked_page):
    def sign_in(token=TOKEN):
        locked_page.get_by_label("Token", exact=True).fill(token)
        locked_page.keyboard.press("Enter")

    return sign_in


@pytest.fixture
def page(locked_page, sign_in):
    sign_in()
    expect(locked_page.get_by_role("button", name="vortex")).to_be_visible()
    return locked_page


@pytest.fixture
def api(lab):
    """The service as the lab's own scripts call it."""
    headers = {"Authorization": f"Bearer {TOKEN}".encode()}
    with Client(base_url=lab, headers=headers, timeout=60) as client:
        yield client

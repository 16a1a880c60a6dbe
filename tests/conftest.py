import os
import time
from pathlib import Path

import pytest
from harness.live_server import serving
from hypothesis import settings

# As in the commands. Test workers share the cores, and threads would change the last digits.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real camera files and peers' answers, which we may not redistribute."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty GABORSCOPE_HOME, so that no test touches the user's own."""
    monkeypatch.setenv("GABORSCOPE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("GABORSCOPE_TOKEN", raising=False)
    return tmp_path / "home"


@pytest.fixture
def eventually():
    """Wait until a condition holds."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture
def client(home):
    """The service, called in this process."""
    from fastapi.testclient import TestClient

    from gaborscope_service.app import create_app

    with TestClient(create_app(), base_url="http://127.0.0.1:8000") as client:
        yield client


@pytest.fixture
def server(home):
    """The URL of a real `gaborscope serve`."""
    with serving() as running:
        yield running.url

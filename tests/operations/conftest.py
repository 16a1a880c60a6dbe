from contextlib import closing, contextmanager
from dataclasses import replace

import apsw
import pytest
from fastapi.testclient import TestClient

from gaborscope.model.store import Store
from gaborscope.model.tables import ClassTable, Tables
from gaborscope_service.app import create_app
from gaborscope_service.log.database import log_path
from gaborscope_service.log.schema import _FORMAT_1
from gaborscope_service.settings import ServiceSettings


@pytest.fixture
def started(home):
    """Start the service in this process, with these settings."""

    @contextmanager
    def start(**settings):
        app = create_app(ServiceSettings(**settings))
        with TestClient(app, base_url="http://127.0.0.1:8000") as client:
            yield client

    return start


@pytest.fixture
def format_1_log(home):
    """Write a log in the first format, with bare shots at these times, and return their ids."""

    def write(times):
        home.mkdir()
        ids = [0]
        with closing(apsw.Connection(str(log_path(home)))) as database, database:
            database.execute(f"{_FORMAT_1} PRAGMA user_version = 1")
            for time in times:
                ids.append(max(int(time * 1e6), ids[-1] + 1))
                values = "?, ?, '', 'solitons', 1, 'ok', 'vortex', 0.5, '', x'', x'', x''"
                database.execute(f"INSERT INTO shots VALUES ({values})", (ids[-1], time))
        return ids[1:]

    return write


@pytest.fixture
def store(home):
    return Store(home)


@pytest.fixture
def add_version(store):
    """Add a version of `solitons` that gives every shot one label, and return its folder."""

    def add(label):
        artifact = store.get("solitons:1").artifact
        term = artifact.tables.terms[0]
        flat = replace(term, scores=0 * term.scores)
        classes = [
            ClassTable(table.name, 5.0 if table.name == label else -5.0, (flat,))
            for table in artifact.tables.classes
        ]
        model = store.add("solitons", replace(artifact, tables=Tables(classes)))
        return store.versions("solitons")[model.version]

    return add

import io
from collections import Counter

import numpy as np
import pytest

from gaborscope.samples import SAMPLES
from gaborscope_service.answering import Service
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.watching.watcher import Watcher

DEPTH = np.load(SAMPLES / "longitudinal.npy").astype(float)


class Lab:
    """A watched folder, whose watcher is driven by a clock that the test winds on."""

    def __init__(self, folder):
        self.folder, self.now, self.service = folder, 0.0, None
        self._noise = np.random.default_rng(0)
        folder.mkdir()
        self.restart()

    def restart(self, **settings):
        if self.service:
            self.service.close()
        self.service = Service(ServiceSettings(watch=self.folder, **settings))
        self.service.open()
        self.watcher = Watcher(self.service, self.folder)
        self._ids = set()

    def image(self):
        return (DEPTH + self._noise.normal(0, 0.01, DEPTH.shape)).astype("float32")

    def frames(self):
        """Return atoms, light and dark."""
        counts = [3000 * np.exp(-self.image()), np.full(DEPTH.shape, 3000), 0 * DEPTH]
        return (counts + self._noise.normal(200, 3, (3, *DEPTH.shape))).astype("uint16")

    def save(self, name, values=None):
        data = io.BytesIO()
        np.save(data, self.image() if values is None else values)
        return self.write(name, data.getvalue())

    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def describe(self, apparatus):
        self.service.apparatus_folder.add("default", apparatus)

    def after(self, seconds):
        """Return the names in the log, oldest first, once that much time has passed."""
        for moment in sorted({0, 0.5, seconds / 2, seconds}):
            while moment <= seconds and self.watcher.work(self.now + moment):
                pass
        self.now += seconds
        return [shot.shot for shot in self.shots()]

    def shots(self):
        shots = self.service.log.page(ShotFilter(), 1000).shots[::-1]
        self._ids |= {shot.id for shot in shots}
        return shots

    def replaced(self):
        """Return how many shots have been seen in the log, and have left it again."""
        kept = len(self.shots())
        return len(self._ids) - kept

    def statuses(self):
        return Counter(shot.status for shot in self.shots())


@pytest.fixture
def lab(home, tmp_path):
    lab = Lab(tmp_path / "shots")
    yield lab
    lab.service.close()

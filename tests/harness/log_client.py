"""A caller on one kept-alive loopback connection, light enough to share the cores."""

import json
import time
from http.client import HTTPConnection
from typing import Any

from gaborscope.samples import SAMPLES

CROP = (SAMPLES / "longitudinal.npy").read_bytes()


class Caller(HTTPConnection):
    def __init__(self, port: int) -> None:
        super().__init__("127.0.0.1", port, timeout=60)

    def call(self, method: str, path: str, body: bytes | None = None) -> Any:
        """Return the reply's JSON. Anything but a 200 is a failure."""
        self.request(method, path, body, {"Content-Type": "application/json"})
        response = self.getresponse()
        reply = json.loads(response.read())
        assert response.status == 200, reply
        return reply

    def predict(self, query: str = "") -> Any:
        return self.call("POST", f"/predict?{query}", CROP)

    def label(self, shot_id: str, label: str) -> Any:
        return self.call("PUT", f"/shots/{shot_id}/label", json.dumps({"label": label}).encode())

    def milliseconds(self, method: str, path: str, body: bytes | None = None) -> float:
        start = time.perf_counter()
        self.call(method, path, body)
        return (time.perf_counter() - start) * 1000

import io
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import httpx2
import numpy as np
import pytest
from fastapi.testclient import TestClient
from harness.live_server import serving

from gaborscope_service.app import create_app
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.uploads import Upload


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def test_large_images_are_decoded_one_at_a_time_and_a_crop_passes_them(
    client, npy, crop, monkeypatch
):
    decode, decoded, go_on = Upload.shot, Semaphore(0), Event()

    def held_after_decoding(upload, *limits):
        shot = decode(upload, *limits)
        if shot.shape != crop.shape:
            decoded.release()
            go_on.wait(30)
        return shot

    monkeypatch.setattr(Upload, "shot", held_after_decoding)
    small_file = npz(image=np.zeros((2100, 2100), "u1"))
    with ThreadPoolExecutor(4) as callers:
        replies = [callers.submit(client.post, "/predict", content=small_file) for _ in range(4)]
        try:
            assert decoded.acquire(timeout=30)
            assert client.post("/predict", content=npy(crop)).json()["label"] == "partial"
            assert not decoded.acquire(timeout=0.3)
        finally:
            go_on.set()
    assert [reply.result().json()["status"] for reply in replies] == ["no_atoms"] * 4


def test_the_memory_that_decoding_takes_is_limited_with_its_copies(home):
    app = create_app(ServiceSettings(max_decoding_bytes=3_000_000))
    frame = np.zeros((500, 250))  # 1 MB
    with TestClient(app, base_url="http://localhost") as client:
        assert client.post("/predict", content=npz(image=np.hstack([frame, frame]))).is_success
        for body in npz(atoms=frame, light=frame), json.dumps(frame.tolist()):
            reply = client.post("/predict", content=body)
            assert reply.status_code == 413
            assert "GABORSCOPE_MAX_DECODING_BYTES" in reply.json()["message"]


@pytest.mark.usefixtures("home")
def test_abandoned_pictures_leave_room_for_shots_and_are_not_drawn(npy, crop):
    request = b"GET /view/models/solitons/plot?label=partial HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with (
        serving(GABORSCOPE_MAX_REQUESTS="12") as server,
        httpx2.Client(base_url=server.url, timeout=60) as client,
    ):
        for _ in range(30):
            with socket.create_connection(("127.0.0.1", server.port)) as impatient:
                impatient.sendall(request)
                assert client.post("/predict", content=npy(crop)).status_code == 200
        while (picture := client.post("/explain?format=png", content=npy(crop))).status_code == 503:
            time.sleep(0.1)
        assert picture.is_success
        # A request whose caller has left is counted as a 400.
        assert 'code="400",route="/view/models/{reference}/plot"' in client.get("/metrics").text

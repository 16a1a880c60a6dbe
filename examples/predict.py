"""Classify an array over HTTP, with nothing but numpy:  python predict.py SHOT.npy"""

import io
import json
import os
import sys
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

# urlopen would send the shot and the token to http_proxy, even for this machine's own address.
direct = build_opener(ProxyHandler({}))


def predict(image: np.ndarray | bytes, **query: str | float) -> dict:
    """`image` is one picture, the frames atoms, light and dark, or the bytes of a file."""
    if not isinstance(image, bytes):
        np.save(file := io.BytesIO(), image)
        image = file.getvalue()
    url = os.environ.get("GABORSCOPE_URL", "http://127.0.0.1:8000")
    request = Request(f"{url}/predict?{urlencode(query)}", image)
    if token := os.environ.get("GABORSCOPE_TOKEN"):
        request.add_header("Authorization", f"Bearer {token}")
    try:
        with direct.open(request, timeout=5) as reply:
            return json.load(reply)
    except HTTPError as refusal:
        raise RuntimeError(json.load(refusal)["message"]) from refusal


if __name__ == "__main__":
    answer = predict(np.load(sys.argv[1]), shot=sys.argv[1])
    for found in answer["excitations"]:
        print(f"{found['label']} ({found['probability']:.0%}) at {found['position']:+.1f} px")
    if answer["status"] != "ok":
        print(f"{answer['status']}: {answer['message']}")

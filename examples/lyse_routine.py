"""A single-shot routine for labscript's lyse. Keep predict.py in the same folder."""

from pathlib import Path

import lyse
import numpy as np
from predict import predict

# One of the service's apparatus files, or "" for the one named default. It gives the angle and the
# pixel's size, and `select = "images/side"` chooses among several cameras.
APPARATUS = ""

# The file brings its run and its globals along, so the service can scan them.
path = Path(lyse.path)
answer = predict(path.read_bytes(), shot=path.stem, apparatus=APPARATUS)
found = answer["excitations"]

run = lyse.Run(lyse.path)
run.save_result("status", answer["status"])
run.save_result("count", answer["count"])
run.save_result("atoms", answer["cloud"]["atoms"] or np.nan)

# lyse's table gets the excitation that is likeliest to be real, and the shot's file gets them all.
likeliest = max(found, key=lambda one: one["confidence"], default={})
run.save_result("label", likeliest.get("label", ""))
run.save_result("position", likeliest.get("position", np.nan))
run.save_result("position_um", likeliest.get("position_um") or np.nan)
run.save_result_array("labels", np.array([one["label"].encode() for one in found], bytes))
for name in "position", "width", "depth", "confidence":
    run.save_result_array(f"{name}s", np.array([one[name] for one in found]))

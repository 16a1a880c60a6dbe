"""A single-shot routine for labscript's lyse. Keep predict.py in the same folder."""

from pathlib import Path

import lyse
import numpy as np
from predict import predict

# As your experiment names them: the camera's orientation, the exposure, and its three frames.
ORIENTATION, LABEL, FRAMES = "side", "absorption", ("atoms", "probe", "dark")

run = lyse.Run(lyse.path)
frames = np.array([run.get_image(ORIENTATION, LABEL, name) for name in FRAMES])
answer = predict(frames, shot=Path(lyse.path).stem)

for name in "status", "label", "count":
    run.save_result(name, answer[name])
run.save_result("position", answer["excitations"][0]["position"] if answer["label"] else np.nan)

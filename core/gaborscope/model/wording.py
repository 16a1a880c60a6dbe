"""An answer in words: what its class and status mean, and the whole of it in one line."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from gaborscope.features.status import Status

if TYPE_CHECKING:
    from gaborscope.model.answers import ClassifiedExcitation, Prediction

_NIST_CLASSES = {
    "longitudinal": "A straight dark stripe across the whole cloud: a plain dark soliton.",
    "partial": "A stripe that is much deeper in one half. Often a vortex off the axis.",
    "vortex": "A stripe with bright shoulders on one diagonal: a solitonic vortex.",
    "canted": "A stripe that leans, and does not cross the trap's axis at a right angle.",
}
CLASSES = _NIST_CLASSES | {
    "soliton": "A stripe whose depth follows the density all the way across the cloud.",
    "core": "A round hole, as a vortex leaves when it is seen along its line.",
}
STATUSES = {
    Status.OK: "One class was given.",
    Status.SEVERAL: "Two or more excitations.",
    Status.NO_EXCITATION: "A cloud in which no dip is more likely real than not.",
    Status.NO_ATOMS: "No cloud.",
    Status.NO_LIGHT: "A frame holds no probe light.",
    Status.SWAPPED_FRAMES: "The frames came in the wrong order.",
    Status.SATURATED: "The cloud is opaque, or the camera at its limit.",
    Status.CLIPPED: "Part of the cloud is off the image, the beam or the region.",
    Status.MISSING_PIXELS: "Too much of the image is stale or missing.",
    Status.UNFAMILIAR: "Unlike anything that the model was trained on.",
    Status.UNREADABLE: "The file holds no shot that can be read.",
}


def missing_classes(classes: Collection[str]) -> str:
    """If these are some of NIST's classes, name the others."""
    missing = (name for name in _NIST_CLASSES if name not in classes)
    return " or ".join(missing) if "longitudinal" in classes else ""


def percent(share: float) -> str:
    """Rounding to 0% or 100% would claim a certainty that is not there."""
    if 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return ">99%" if share > 0.5 else "<1%"


def summary_of(answer: "Prediction") -> str:
    found = [*map(_described, answer.excitations)]
    if answer.label and not found:
        found = [f"{answer.label} ({percent(answer.probabilities[answer.label])})"]
    summary = "; ".join(found) or f"{answer.status}. {answer.message}"
    return f"{summary} [{answer.cloud.atoms:.3g} atoms]" if answer.cloud.atoms else summary


def class_of(found: "ClassifiedExcitation") -> str:
    return f"{found.variant} {found.label}".strip()


def _described(found: "ClassifiedExcitation") -> str:
    # The first release logged no confidence.
    real = f", confidence {percent(found.confidence)}" if found.confidence else ""
    place = f"x {found.x:.1f}, y {found.y:.1f}"
    place += f", {found.position_um:+.1f} µm from the centre" if found.position_um else ""
    return f"{class_of(found)} ({percent(found.probability)}{real}) at {place}"

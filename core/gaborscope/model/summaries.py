"""An answer in one line."""

from gaborscope.model.answers import ClassifiedExcitation, Prediction
from gaborscope.model.reasons import percent


def summary_of(answer: Prediction) -> str:
    found = [*map(_described, answer.excitations)]
    if answer.label and not found:
        found = [f"{answer.label} ({percent(answer.probabilities[answer.label])})"]
    summary = "; ".join(found) or f"{answer.status}. {answer.message}"
    return f"{summary} [{answer.cloud.atoms:.3g} atoms]" if answer.cloud.atoms else summary


def class_of(found: ClassifiedExcitation) -> str:
    return f"{found.variant} {found.label}".strip()


def _described(found: ClassifiedExcitation) -> str:
    # The first release logged no confidence.
    real = f", confidence {percent(found.confidence)}" if found.confidence else ""
    place = f"x {found.x:.1f}, y {found.y:.1f}"
    place += f", {found.position_um:+.1f} µm from the centre" if found.position_um else ""
    return f"{class_of(found)} ({percent(found.probability)}{real}) at {place}"

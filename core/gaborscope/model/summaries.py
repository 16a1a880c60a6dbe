"""An answer in short: as one line, and as the rows of a table."""

from gaborscope.model.answers import ClassifiedExcitation, Prediction
from gaborscope.model.reasons import percent


def summary_of(answer: Prediction) -> str:
    found = [*map(_described, answer.excitations)]
    if answer.label and not found:
        found = [f"{answer.label} ({percent(answer.probabilities[answer.label])})"]
    return "; ".join(found) or f"{answer.status}. {answer.message}"


def class_of(found: ClassifiedExcitation) -> str:
    return f"{found.variant} {found.label}".strip()


def _described(found: ClassifiedExcitation) -> str:
    # The first release logged no confidence.
    real = f", confidence {percent(found.confidence)}" if found.confidence else ""
    place = f"x {found.x:.1f}, y {found.y:.1f}"
    return f"{class_of(found)} ({percent(found.probability)}{real}) at {place}"


def rows_of(answer: Prediction) -> list[dict[str, object]]:
    """Return each excitation's fields. A shot without any has one row, with its own class if any.

    What is not known is empty, as is the confidence of a shot that the first release logged.
    """
    rows = [dict(found) | {"confidence": found.confidence or ""} for found in answer.excitations]
    whole = {"label": answer.label, "probability": answer.probabilities.get(answer.label, "")}
    return rows or [dict.fromkeys(ClassifiedExcitation.model_fields, "") | whole]

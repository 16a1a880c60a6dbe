"""An answer in short: as one line, and as the rows of a table."""

from gaborscope.model.answers import ClassifiedExcitation, Cloud, Prediction
from gaborscope.model.reasons import percent

_MAYBE_UNKNOWN = "confidence", "position_error", "position_um"
# The columns of `cloud_cells`.
CLOUD_COLUMNS = "apparatus", *(f"cloud_{name}" for name in Cloud.model_fields)


def summary_of(answer: Prediction) -> str:
    found = [*map(_described, answer.excitations)]
    if answer.label and not found:
        found = [f"{answer.label} ({percent(answer.probabilities[answer.label])})"]
    summary = "; ".join(found) or f"{answer.status}. {answer.message}"
    return f"{summary} [{answer.cloud.atoms:.3g} atoms]" if answer.cloud.atoms else summary


def cloud_cells(answer: Prediction) -> list[object]:
    return [answer.apparatus, *(value or "" for _, value in answer.cloud)]


def class_of(found: ClassifiedExcitation) -> str:
    return f"{found.variant} {found.label}".strip()


def _described(found: ClassifiedExcitation) -> str:
    # The first release logged no confidence.
    real = f", confidence {percent(found.confidence)}" if found.confidence else ""
    place = f"x {found.x:.1f}, y {found.y:.1f}"
    place += f", {found.position_um:+.1f} µm from the centre" if found.position_um else ""
    return f"{class_of(found)} ({percent(found.probability)}{real}) at {place}"


def rows_of(answer: Prediction) -> list[dict[str, object]]:
    """Return each excitation's fields. A shot without any has one row, with its own class if any.

    What is not known is empty, as is the confidence of a shot that the first release logged.
    """
    rows = [
        dict(found) | {name: getattr(found, name) or "" for name in _MAYBE_UNKNOWN}
        for found in answer.excitations
    ]
    whole = {"label": answer.label, "probability": answer.probabilities.get(answer.label, "")}
    return rows or [dict.fromkeys(ClassifiedExcitation.model_fields, "") | whole]

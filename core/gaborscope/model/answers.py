"""What a model says about a shot: the same from the service, the commands and Python.

Every answer always has the same keys with the same types, and never null, NaN or infinity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gaborscope.conditions import Value
from gaborscope.features.status import Status
from gaborscope.model.card import Record


class Cloud(Record):
    """The cloud that was measured, in the uploaded image's pixels. What is not known is 0."""

    x: float = 0.0
    y: float = 0.0
    radius_x: float = Field(0.0, description="The Thomas-Fermi radius along `angle`.")
    radius_y: float = Field(0.0, description="The same across it.")
    peak: float = Field(0.0, description="The fitted optical depth, or in the image's own unit.")
    atoms: float = Field(0.0, description="It needs `pixel_um`, and a species or cross-section.")


class Answer(Record):
    id: str = Field("", description="The shot's name in the log. Empty if it was not logged.")
    shot: str = Field("", description="The caller's own id, echoed.")
    model: str
    version: int
    status: Status
    message: str = Field(description="What to check, unless the status is `ok`.")
    shape: tuple[int, int] = Field(description="The rows and columns of the image as it was read.")
    angle: float = Field(description="Degrees from +x towards +y of the axis across the stripe.")
    warnings: list[str]
    apparatus: str = Field("", description="The name of the apparatus file that applied, or empty.")
    cloud: Cloud = Field(default_factory=Cloud)
    run: str = Field("", description="From the query or from a labscript file, or empty.")
    # Their names differ from shot to shot, which a reply's keys must not.
    variables: dict[str, Value] = Field(default_factory=dict, exclude=True)


class ClassifiedExcitation(Record):
    """Lengths are in the uploaded image's pixels."""

    label: str
    variant: str = Field(description="top, bottom, clockwise, counterclockwise, or empty.")
    probability: float = Field(description="That of its class, if it is real.")
    confidence: float = Field(0.0, description="The probability that it is real. 0: not known.")
    x: float
    y: float
    position: float = Field(description="The offset from the cloud's centre, along `angle`.")
    width: float
    depth: float = Field(description="A fraction of the cloud's density there.")
    quality: float = Field(description="NIST's score: how typical of a longitudinal soliton.")
    position_error: float = Field(0.0, description="One standard deviation. 0: not known.")
    position_um: float = Field(0.0, description="`position` in micrometres. It needs `pixel_um`.")


class Prediction(Answer):
    label: str = Field(description="Empty unless the status is `ok`.")
    probabilities: dict[str, float]
    count: int
    excitations: list[ClassifiedExcitation]


class Region(Record):
    """The optimised filter and its place, in the uploaded image's pixels."""

    x: float = 0.0
    y: float = 0.0
    sigma_x: float = Field(0.0, description="Across the stripe.")
    sigma_y: float = Field(0.0, description="Along the stripe.")
    wavenumber: float = Field(0.0, description="In radians per pixel.")


class Tabulation(Answer):
    count: int
    features: dict[str, float]
    region: Region


# A reply has over a hundred of these, and a dataclass is built in a quarter of the time.
@dataclass(slots=True)
class Contribution:
    term: str
    values: list[float]
    contribution: float


class ClassExplanation(Record):
    """The intercept plus the contributions is the logit."""

    intercept: float = 0.0
    logit: float = 0.0
    contributions: list[Contribution] = Field(default_factory=list)


class FeatureRange(Record):
    """The values with `low <= value < high`."""

    feature: str
    low: float
    high: float


class FeatureBox(Record):
    """Where a feature comes from, in the uploaded image's pixels. Row 0 is the top."""

    feature: str
    left: float
    top: float
    right: float
    bottom: float


class DecidingTerm(Record):
    """The figures behind the sentence at the same place in `reasons`."""

    term: str
    contribution: float
    count: int = Field(description="The training images that lay within all of `ranges`.")
    hits: int = Field(description="Those among them of the class that was given.")
    ranges: list[FeatureRange]
    boxes: list[FeatureBox] = Field(description="One for each feature, for a `bank` model.")


class Change(Record):
    """The smallest change of one feature that makes the runner-up win, if there is one."""

    runner_up: str = ""
    possible: bool = False
    feature: str = ""
    value: float = 0.0
    needed: float = Field(0.0, description="The nearest value at which the runner-up wins.")
    sentence: str = ""


class WeighedCandidate(Record):
    """A dip that might be real. The intercept plus the contributions is its confidence's logit."""

    x: float
    y: float
    width: float
    confidence: float = Field(description="The probability that it is a real excitation.")
    taken: bool = Field(description="Those taken are the `excitations`, in the same order.")
    reasons: list[str] = Field(description="Why it was taken or not, then the strongest doubt.")
    intercept: float
    logit: float
    contributions: list[Contribution]


class Explanation(Prediction):
    # Only `Model.explain` fills it. As a slot, it is no part of the JSON, a copy or a comparison.
    __slots__ = ("_draw",)
    if TYPE_CHECKING:
        _draw: Callable[["Explanation"], str]

    features: dict[str, float]
    reasons: list[str] = Field(description="Why the class won, then the strongest doubt.")
    deciding_terms: list[DecidingTerm]
    what_would_change: Change
    unit: Literal["log-odds"] = "log-odds"
    explanations: dict[str, ClassExplanation]
    candidates: list[WeighedCandidate]

    def _repr_html_(self) -> str | None:
        """Show it in a notebook. None tells the notebook to show the text."""
        return self._draw(self) if hasattr(self, "_draw") else None

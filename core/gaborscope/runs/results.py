"""What a scan gives. Times are in the variable's unit. A number that is not known is 0."""

from typing import Literal

from pydantic import Field

from gaborscope.model.card import Record


class Point(Record):
    """The shots at one value of the variable. Each error is one standard deviation."""

    value: float = Field(description="0 if the value is text.")
    text: str = Field(description="The value as it is written.")
    shots: int = Field(description="Those with a cloud that could be measured.")
    failed: int = Field(description="The others. They count in no figure.")
    survival: float = Field(description="The share of `shots` that hold an excitation.")
    survival_error: float
    followed: int = Field(description="The shots whose excitation is no stray.")
    count: float = Field(description="The mean number of excitations.")
    count_error: float
    shares: list[float] = Field(description="Of the excitations, in the order of `classes`.")
    share_errors: list[float]
    atoms: float
    atoms_error: float
    located: int = Field(description="How many excitations `position` is the mean of.")
    position: float
    position_error: float


class Oscillation(Record):
    """centre + amplitude exp(growth τ) cos(2π frequency τ + phase), with τ = value − start."""

    found: bool = False
    message: str = Field("", description="Why none was found, or what to know of this one.")
    frequency: float = 0.0
    frequency_error: float = 0.0
    amplitude: float = Field(0.0, description="At `start`.")
    amplitude_error: float = 0.0
    growth: float = Field(0.0, description="Negative for damping. 0 unless the data call for it.")
    growth_error: float = 0.0
    phase: float = Field(0.0, description="In radians.")
    centre: float = 0.0
    start: float = 0.0


class Survival(Record):
    """initial exp(−(τ / lifetime)^shape), with τ = value − start."""

    found: bool = False
    message: str = Field("", description="Why none was found, or what to know of this one.")
    lifetime: float = Field(0.0, description="From `start` until 1/e of `initial` is left.")
    lifetime_error: float = 0.0
    initial: float = Field(0.0, description="The share of shots with the excitation at `start`.")
    shape: float = Field(0.0, description="1, an exponential, unless the data rule that out.")
    start: float = 0.0


class Scan(Record):
    runs: list[str] = Field(description="Those that the shots belong to.")
    against: str
    variables: list[str] = Field(description="Those whose value is not the same in all shots.")
    models: list[str] = Field(description="Each NAME:VERSION that answered a shot.")
    unit: Literal["um", "pixels"] = Field(description="Of positions and amplitudes.")
    shots: int = Field(description="All of them, failed ones too.")
    warnings: list[str]
    classes: list[str]
    points: list[Point]
    oscillation: Oscillation
    survival: Survival

"""What a model was trained on, and how it scored."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gaborscope.apparatus import KEYS, Apparatus


class Record(BaseModel):
    """Ends up in JSON that LabVIEW and MATLAB must read, so it holds no NaN or infinity."""

    model_config = ConfigDict(allow_inf_nan=False)


class TrapValues(Record):
    frequencies_hz: tuple[float, float, float] = (0.0, 0.0, 0.0)
    atoms: float = 0.0
    flight_ms: float = 0.0


class ApparatusValues(Record):
    """The values that were used, with any options. Those that are not among `keys` were not set."""

    name: str = ""
    keys: list[str] = Field(default_factory=list)
    angle: float = 0.0
    pixel_um: tuple[float, float] = (0.0, 0.0)
    region: tuple[int, int, int, int] = (0, 0, 0, 0)
    saturation_counts: float = 0.0
    select: str = ""
    frames: list[str] = Field(default_factory=list)
    stacked: str = ""
    species: str = ""
    cross_section_um2: float = 0.0
    model: str = ""
    trap: TrapValues = Field(default_factory=TrapValues)

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        """Take what an `Apparatus` dumps without its empty keys."""
        return cls(**fields, keys=[key for key in KEYS if key in fields])

    @classmethod
    def used(cls, apparatus: Apparatus) -> Self:
        return cls.of(apparatus.model_dump(exclude_none=True))


class ClassScores(Record):
    precision: float
    recall: float
    count: int


class Scores(Record):
    """Fractions, on images that the scored model was not trained on. `method` says which.

    An image that got no class counts as wrong, except in `classified_accuracy`.
    """

    method: str
    accuracy: float
    classified_accuracy: float
    unanswered_share: float
    balanced_accuracy: float
    auc: float
    calibration_error: float
    majority_baseline: float
    classes: dict[str, ClassScores]

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, fields: Any) -> Any:
        """Its cards scored only the images that got a class, and must say so."""
        if not isinstance(fields, dict) or "classified_accuracy" in fields:
            return fields
        return fields | {
            "method": f"{fields.get('method')}, leaving out the images that got no class",
            "classified_accuracy": fields.get("accuracy"),
            "unanswered_share": 0.0,
        }


class Card(Record):
    """`simulated` is true if any training image was simulated. `classes` counts the images.

    `unlearned` are classes that it had too few images of. A logged shot may still be labelled so.
    """

    trained_on: str
    simulated: bool
    classes: dict[str, int]
    left_out: int
    seed: int
    scores: Scores
    unlearned: list[str] = Field(default_factory=list)
    apparatus: ApparatusValues = Field(default_factory=ApparatusValues)

    @property
    def labels(self) -> list[str]:
        return [*self.classes, *self.unlearned]

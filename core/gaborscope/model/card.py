"""What a model was trained on, and how it scored."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Record(BaseModel):
    """Ends up in JSON that LabVIEW and MATLAB must read, so it holds no NaN or infinity."""

    model_config = ConfigDict(allow_inf_nan=False)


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

    @property
    def labels(self) -> list[str]:
        return [*self.classes, *self.unlearned]

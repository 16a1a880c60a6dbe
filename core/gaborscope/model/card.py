"""What a model was trained on, and how it scored."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Ends up in JSON that LabVIEW and MATLAB must read, so it holds no NaN or infinity."""

    model_config = ConfigDict(allow_inf_nan=False)


class ClassScores(Record):
    precision: float
    recall: float
    count: int


class Scores(Record):
    """Fractions, on images that the scored model was not trained on. `method` says which."""

    method: str
    accuracy: float
    balanced_accuracy: float
    auc: float
    calibration_error: float
    majority_baseline: float
    classes: dict[str, ClassScores]


class Card(Record):
    """`simulated` is true if any training image was simulated. `classes` counts the images."""

    trained_on: str
    simulated: bool
    classes: dict[str, int]
    left_out: int
    seed: int
    scores: Scores

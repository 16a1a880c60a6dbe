"""A trained model: from a shot to its reading, and from a reading to each kind of answer."""

from dataclasses import replace
from os import PathLike
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from gaborscope.apparatus import Apparatus
from gaborscope.arrays import Floats
from gaborscope.errors import InvalidInputError
from gaborscope.features.reading import Reading
from gaborscope.features.status import Status
from gaborscope.images.arrangement import only_shot
from gaborscope.images.reading import stored_values
from gaborscope.images.shot import Shot
from gaborscope.model.answers import (
    ClassifiedExcitation,
    Explanation,
    Prediction,
    Region,
    Tabulation,
)
from gaborscope.model.artifact import Artifact
from gaborscope.model.detector import Detector
from gaborscope.model.explaining import Explainer
from gaborscope.model.familiarity import Familiarity

Image = ArrayLike | str | PathLike[str] | bytes


class Model:
    """`predict`, `explain` and `tabularize` take an array, or a file as its path or its bytes.

    Their keywords are the keys of an `Apparatus`.
    """

    def __init__(self, name: str, version: int, artifact: Artifact) -> None:
        self.name, self.version, self.artifact = name, version, artifact
        self.recipe, self.tables, self.card = artifact.recipe, artifact.tables, artifact.card
        self.feature_names = [feature.name for feature in self.recipe.features]
        self.explainer = Explainer(artifact)
        self._familiarity = Familiarity(artifact)
        self.detector = artifact.detector
        if self.detector is None and self.recipe.detector_from:
            self.detector = cast(Detector, self.recipe.bundled_judge())

    def predict(
        self,
        image: Image,
        angle: float | None = None,
        saturation_counts: float | None = None,
        **keys: Any,
    ) -> Prediction:
        return self.prediction(self.read(_shot(image, angle, saturation_counts, keys)))

    def explain(
        self,
        image: Image,
        angle: float | None = None,
        saturation_counts: float | None = None,
        **keys: Any,
    ) -> Explanation:
        return self.explanation(self.read(_shot(image, angle, saturation_counts, keys)))

    def tabularize(
        self,
        image: Image,
        angle: float | None = None,
        saturation_counts: float | None = None,
        **keys: Any,
    ) -> Tabulation:
        return self.tabulation(self.read(_shot(image, angle, saturation_counts, keys)))

    def read(self, shot: Shot) -> Reading:
        """Measure a shot. One that is far from the training data becomes `unfamiliar`."""
        reading = self.recipe.read(shot, self.detector)
        doubts = [self._familiarity.doubt(row) for row in reading.rows]
        if doubts and all(doubts):
            return replace(reading, status=Status.UNFAMILIAR, message=doubts[0])
        return reading

    def prediction(self, reading: Reading) -> Prediction:
        return Prediction(**self._predicted(reading))

    def explanation(self, reading: Reading, excitation: int = 0) -> Explanation:
        """Of several excitations, explain the one with this index."""
        row, predicted = _row(reading, excitation), self._predicted(reading)
        found = predicted["excitations"]
        label = found[excitation].label if found else predicted["label"]
        explained = self.explainer.fields(reading, row, label)
        explained["candidates"] = (
            self.detector.explained(reading.candidates) if self.detector else []
        )
        return Explanation(**predicted, features=self._named(row), **explained)

    def tabulation(self, reading: Reading, excitation: int = 0) -> Tabulation:
        features = self._named(_row(reading, excitation))
        found = reading.excitations
        region = Region(**found[excitation].region()) if found else Region()
        return Tabulation(
            **self._answered(reading), count=len(found), features=features, region=region
        )

    def _answered(self, reading: Reading) -> dict[str, Any]:
        return {
            "model": self.name,
            "version": self.version,
            "status": reading.status,
            "message": reading.message,
            "shape": reading.shape,
            "angle": reading.angle,
            "warnings": reading.warnings,
        }

    def _predicted(self, reading: Reading) -> dict[str, Any]:
        names = self.tables.names
        label, probabilities, excitations = "", [0.0] * len(names), []
        if _is_classified(reading):
            table = self.tables.probabilities(np.array(reading.rows)).tolist()
            labels = [names[row.index(max(row))] for row in table]
            excitations = [
                ClassifiedExcitation(
                    label=name, probability=max(row), **self.recipe.described(found, name)
                )
                for found, name, row in zip(reading.excitations, labels, table, strict=False)
            ]
            if reading.status is Status.OK:
                label, probabilities = labels[0], table[0]
        return self._answered(reading) | {
            "label": label,
            "probabilities": dict(zip(names, probabilities, strict=True)),
            "count": len(excitations),
            "excitations": excitations,
        }

    def _named(self, row: Floats | None) -> dict[str, float]:
        if row is None:
            return dict.fromkeys(self.feature_names, 0.0)
        return dict(zip(self.feature_names, row.tolist(), strict=True))


def _shot(
    image: Image, angle: float | None, saturation_counts: float | None, keys: dict[str, Any]
) -> Shot:
    apparatus = Apparatus.of(angle=angle, saturation_counts=saturation_counts, **keys)
    if isinstance(image, str | PathLike | bytes):
        return only_shot(stored_values(image, apparatus.select), apparatus)
    return only_shot(image, apparatus)


def _is_classified(reading: Reading) -> bool:
    return reading.status in (Status.OK, Status.SEVERAL)


def _row(reading: Reading, excitation: int) -> Floats | None:
    if not reading.rows:
        return None
    if not 0 <= excitation < len(reading.rows):
        raise InvalidInputError(
            f"`excitation` counts from 0, and this shot has {len(reading.rows)}."
        )
    return reading.rows[excitation]

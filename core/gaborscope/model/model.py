"""A trained model: from a shot to its reading, and from a reading to each kind of answer."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gaborscope.apparatus import Apparatus
from gaborscope.apparatus_files import ApparatusFolder
from gaborscope.arrays import Floats
from gaborscope.errors import InvalidInputError
from gaborscope.features.cores.among_stripes import unless_cores
from gaborscope.features.reading import Reading
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot
from gaborscope.model.answers import Explanation, Prediction, Region, Tabulation
from gaborscope.model.artifact import Artifact
from gaborscope.model.batches import Image, apparatus_of, readings_in, shot_of
from gaborscope.model.detector import Detector
from gaborscope.model.explaining import ClassExplainer
from gaborscope.model.familiarity import Familiarity
from gaborscope.runs.outcomes import Outcomes
from gaborscope.runs.results import Scan
from gaborscope.settings import Settings

if TYPE_CHECKING:
    from pandas import DataFrame

Predicted = TypeVar("Predicted", bound=Prediction)


class Model:
    """`predict`, `explain` and `tabularize` take an array, or a file as its path or its bytes.

    Their keywords are `apparatus`, a name or a file, and the keys that override it.
    """

    def __init__(self, name: str, version: int, artifact: Artifact) -> None:
        self.name, self.version, self.artifact = name, version, artifact
        self.recipe, self.tables, self.card = artifact.recipe, artifact.tables, artifact.card
        self.feature_names = [feature.name for feature in self.recipe.features]
        self.explainer = ClassExplainer(artifact)
        self._familiarity = Familiarity(artifact)
        self.detector = artifact.detector
        if self.detector is None and self.recipe.detector_from:
            self.detector = cast(Detector, self.recipe.bundled_judge())

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy holds the artifact alone. All else is built from it."""
        return _restored, (self.name, self.version, self.artifact)

    def predict(
        self,
        image: Image,
        angle: float | None = None,
        saturation_counts: float | None = None,
        **keys: Any,
    ) -> Prediction:
        apparatus = self._apparatus(angle=angle, saturation_counts=saturation_counts, **keys)
        return self.prediction(self.read(shot_of(image, apparatus)))

    def explain(
        self,
        image: Image,
        angle: float | None = None,
        saturation_counts: float | None = None,
        *,
        excitation: int = 0,
        **keys: Any,
    ) -> Explanation:
        """Of several excitations, explain the one with this index. A notebook draws the answer."""
        apparatus = self._apparatus(angle=angle, saturation_counts=saturation_counts, **keys)

        def draw(explanation: Explanation) -> str:
            # Plots are built on models, so they cannot be imported before this module is.
            from gaborscope.plots.documents import notebook_frame

            return notebook_frame(self, shot_of(image, apparatus), excitation, explanation)

        answer = self.explanation(self.read(shot_of(image, apparatus)), excitation)
        answer._draw = draw
        return answer

    def tabularize(
        self,
        image: Image,
        angle: float | None = None,
        saturation_counts: float | None = None,
        **keys: Any,
    ) -> Tabulation:
        apparatus = self._apparatus(angle=angle, saturation_counts=saturation_counts, **keys)
        return self.tabulation(self.read(shot_of(image, apparatus)))

    def table(
        self,
        images: Image | Iterable[Image],
        angle: float | None = None,
        saturation_counts: float | None = None,
        **keys: Any,
    ) -> "DataFrame":
        """Return a row for each excitation, or shot with none, with its variables and features.

        `images` are files and folders, a list of shots, or a stack with shots on its first axis.
        """
        # pandas is slow to import, and nothing else here needs it.
        from gaborscope.model.data_frames import data_frame

        apparatus = self._apparatus(angle=angle, saturation_counts=saturation_counts, **keys)
        return data_frame(self, images, apparatus)

    def scan(self, files: Image | Iterable[Image], against: str = "", **keys: Any) -> Scan:
        """Return what `gaborscope scan` gives for labscript files, or for folders of them."""
        # The fits need scipy's special functions, which a prediction should not wait for.
        from gaborscope.runs.scanning import scan_of

        apparatus, outcomes = self._apparatus(**keys), Outcomes()
        for _, reading in readings_in(self, files, apparatus):
            outcomes.add(self.prediction(reading))
        return scan_of(outcomes, against)

    def applied(self, apparatus: Apparatus) -> Apparatus:
        """Return the apparatus as it holds for this model, which may bring its training's angle."""
        if not self.recipe.reads_clouds:
            is_its_own = (apparatus.model or "").partition(":")[0] == self.name
            return apparatus if is_its_own else apparatus.for_other_images()
        if apparatus.angle is None and "angle" in self.card.apparatus.keys:
            trained = {"angle": self.card.apparatus.angle}
            # Like a file's, it is the camera's angle, and does not hold for a processed image.
            from_file = apparatus.from_file.union(trained)
            return apparatus.model_copy(update=trained | {"from_file": from_file})
        return apparatus

    @cached_property
    def _apparatus_folder(self) -> ApparatusFolder:
        return ApparatusFolder(Settings().home)

    def _apparatus(self, **keys: Any) -> Apparatus:
        return self.applied(apparatus_of(self._apparatus_folder, **keys))

    def read(self, shot: Shot) -> Reading:
        """Measure a shot. One that is far from the training data becomes `unfamiliar`."""
        reading = self.recipe.read(shot, self.detector)
        if self.recipe.finds_stripes:
            reading = unless_cores(reading, shot)
        reading = reading._replace(apparatus=shot.apparatus, conditions=shot.conditions)
        doubt = self._familiarity.doubt
        if reading.rows and all(map(doubt, reading.rows)):
            return reading._replace(status=Status.UNFAMILIAR, message=doubt(reading.rows[0]))
        return reading

    def prediction(self, reading: Reading) -> Prediction:
        return _in_micrometres(Prediction(**self._predicted(reading)), reading)

    def explanation(self, reading: Reading, excitation: int = 0) -> Explanation:
        """Of several excitations, explain the one with this index."""
        row, predicted = _row(reading, excitation), self._predicted(reading)
        found = predicted["excitations"]
        label = found[excitation]["label"] if found else predicted["label"]
        explained = self.explainer.fields(reading, row, label)
        explained["candidates"] = (
            self.detector.explained(reading.candidates) if self.detector else []
        )
        answer = Explanation(**predicted, features=self._named(row), **explained)
        return _in_micrometres(answer, reading)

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
            "apparatus": reading.apparatus.name,
            "cloud": reading.cloud._asdict(),
            "run": reading.conditions.run,
            "variables": reading.conditions.variables,
        }

    def _predicted(self, reading: Reading) -> dict[str, Any]:
        names = self.tables.names
        label, probabilities, excitations = "", [0.0] * len(names), []
        if _is_classified(reading):
            table = self.tables.probabilities(reading.rows).tolist()
            best = [max(row) for row in table]
            labels = [names[row.index(top)] for row, top in zip(table, best, strict=True)]
            # Left as fields, hundreds of excitations are checked in one call.
            excitations = [
                self.recipe.described(found, name) | {"label": name, "probability": probability}
                for found, name, probability in zip(reading.excitations, labels, best, strict=False)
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


def _restored(name: str, version: int, artifact: Artifact) -> Model:
    """A detector travels without its features' wording, which the recipe gives back."""
    if bare := artifact.detector:
        features = artifact.recipe.candidate_features[: len(bare.features)]
        artifact = replace(artifact, detector=Detector(features, bare.table, bare.percentiles))
    return Model(name, version, artifact)


def _in_micrometres(answer: Predicted, reading: Reading) -> Predicted:
    if scale := reading.apparatus.um_per_pixel(reading.angle):
        for found in answer.excitations:
            found.position_um = found.position * scale
    return answer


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

"""A recipe's features as a scikit-learn transformer."""

from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike, fspath
from typing import Any, Self
from warnings import warn

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gaborscope.apparatus_files import ApparatusFolder, Choice
from gaborscope.arrays import Array, Floats
from gaborscope.errors import GaborscopeError, InvalidInputError
from gaborscope.features.base import BaseRecipe
from gaborscope.features.recipe import Recipe, load_recipe
from gaborscope.features.status import MEASURED, Status
from gaborscope.images.shot import Shot
from gaborscope.model.batches import Image, apparatus_of, shot_of
from gaborscope.settings import Settings


class GaborFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn images into one row of features each.

    The images are a stack, or a list of arrays or files. Of several excitations, the row is that of
    the one likeliest to be real. A cloud with none, and a failed shot, get a row of `fill_value`.
    `add_count` adds a last column with the number of excitations.

    `recipe` is a name, a TOML file or a model's `recipe`. `apparatus` is a name or a file, and
    `angle` overrides it. Fitting learns nothing but the size and colour of the images for `bank`.
    """

    def __init__(
        self,
        recipe: Recipe | str | PathLike[str] = "solitons",
        *,
        apparatus: Choice = None,
        angle: float | None = None,
        fill_value: float = 0.0,
        add_count: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.recipe, self.apparatus, self.angle = recipe, apparatus, angle
        self.fill_value, self.add_count, self.n_jobs = fill_value, add_count, n_jobs

    def fit(self, X: Iterable[Image], y: object = None) -> Self:
        given = self.recipe
        recipe = given if isinstance(given, BaseRecipe) else load_recipe(fspath(given))
        apparatus = apparatus_of(ApparatusFolder(Settings().home), self.apparatus, angle=self.angle)
        self.apparatus_ = apparatus if recipe.reads_clouds else apparatus.for_other_images()
        self.recipe_ = recipe.adapted_to(self._shots(X))
        return self

    def transform(self, X: Iterable[Image]) -> Floats:
        names = self.get_feature_names_out()
        tasks = (delayed(_measured)(self.recipe_, shot) for shot in self._shots(X))
        measured = Parallel(self.n_jobs, max_nbytes=None)(tasks)
        table = np.full((len(measured), len(names)), self.fill_value, float)
        for row, (_, count, features) in zip(table, measured, strict=True):
            row[: len(features)] = features
            if self.add_count:
                row[-1] = count
        if failed := Counter(status.value for status, *_ in measured if status not in MEASURED):
            counts = ", ".join(f"{count} {status}" for status, count in failed.items())
            warn(f"Failed shots got rows of {self.fill_value}: {counts}.", stacklevel=2)
        return table

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        names = [feature.name for feature in self.recipe_.features]
        return np.array([*names, "count"] if self.add_count else names, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _shots(self, images: Iterable[Image]) -> Iterator[Shot]:
        # `fit` would use up a generator, and leave nothing to transform.
        if isinstance(images, str | PathLike | bytes | Iterator):
            raise InvalidInputError("Give a stack or a list, with one array or file for each shot.")
        for index, image in enumerate(images):
            try:
                yield shot_of(image, self.apparatus_)
            except GaborscopeError as error:
                raise type(error)(f"Item {index} of the images is not one shot. {error}") from error


def _measured(recipe: Recipe, shot: Shot) -> tuple[Status, int, Floats]:
    """Return the status, the count and the chosen row, which is empty if there is none."""
    reading = recipe.read(shot)
    if not reading.rows:
        return reading.status, 0, np.empty(0)
    confidences = reading.candidates.confidences[reading.candidates.taken]
    likeliest = confidences.argmax() if len(confidences) else 0
    return reading.status, len(reading.excitations), reading.rows[likeliest]

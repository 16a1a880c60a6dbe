"""The log's labelled shots as samples. Only the commands know both the service and training."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache

from gaborscope.errors import GaborscopeError
from gaborscope.features.recipe import Recipe
from gaborscope.model.store import Store
from gaborscope.settings import Settings
from gaborscope_service.log.labelled import labelled_shots
from gaborscope_training.datasets.samples import Sample, Spool
from gaborscope_training.identity.views import at_angle, view_of_logged

# Each angle costs one more reading of the files, and a lab keeps to one or two.
_MOST_GIVEN_ANGLES = 2


def logged_samples(model_name: str = "") -> list[Sample]:
    """Return the shots that this model answered, or that any did. A logged cloud is upright."""
    home, spool = Settings().home, Spool()

    @cache
    def recipe_of(reference: str) -> Recipe | None:
        with suppress(GaborscopeError):
            return Store(home).get(reference).recipe
        return None

    samples, angles = [], {}
    for index, shot in enumerate(labelled_shots(home, model_name)):
        view = view_of_logged(shot.image, recipe_of(f"{shot.model}:{shot.version}"))
        load = spool.keep(shot.image)
        samples.append(
            Sample(f"shot {shot.id}", load, shot.label, angle=0.0, corrected=True, view=view)
        )
        if shot.shape != shot.image.shape:
            angles[index] = shot.angle
    # The log does not say whether an angle was given, but one that was found seldom recurs.
    commonest = Counter(angles.values()).most_common(_MOST_GIVEN_ANGLES)
    given = {angle for angle, count in commonest if count > 1}
    for index, angle in angles.items():
        view = at_angle(samples[index].view, angle if angle in given else None)
        samples[index] = replace(samples[index], view=view)
    return samples

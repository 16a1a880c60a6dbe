"""The log's labelled shots as samples. Only the commands know both the service and training."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache

from gaborscope.errors import GaborscopeError
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status
from gaborscope.model.store import Store
from gaborscope.settings import Settings
from gaborscope_service.log.labelled import LabelledShot, labelled_shots
from gaborscope_training.datasets.samples import UPRIGHT, Mark, Sample, Spool
from gaborscope_training.identity.views import as_first_logged, view_of_logged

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
        recipe = recipe_of(f"{shot.model}:{shot.version}")
        view = view_of_logged(shot.image, recipe, bool(shot.excitations) or not shot.predicted)
        name, load = f"shot {shot.id}", spool.keep(shot.image)
        sample = Sample(name, load, shot.label, corrected=True, apparatus=UPRIGHT, view=view)
        samples.append(_marked(sample, shot))
        if shot.view is None:
            angles[index] = shot.angle
    # The log does not say whether an angle was given, but one that was found seldom recurs.
    commonest = Counter(angles.values()).most_common(_MOST_GIVEN_ANGLES)
    given = {angle for angle, count in commonest if count > 1}
    for index, angle in angles.items():
        view = as_first_logged(samples[index].view, angle if angle in given else None)
        samples[index] = replace(samples[index], view=view)
    return samples


def _marked(sample: Sample, shot: LabelledShot) -> Sample:
    """Tie each label to the place of its excitation, which another detector can find too."""
    marks, count = [], len(shot.excitations)
    for number, (found, label) in enumerate(
        zip(shot.excitations, shot.excitation_labels, strict=True)
    ):
        view = shot.view
        place = (*view.pixel(found.x, found.y), found.width / view.column_step) if view else None
        marks += [Mark(label, place, number, count)] if label else []
    if not shot.label:
        return sample.marked(marks, is_complete=False)
    is_placed = marks and shot.view and shot.label != Status.NO_EXCITATION
    return sample.marked(marks, is_complete=True) if is_placed else sample
